"""Slow, obvious twins of the decoder: random grammars and models, and every derivation by enumeration."""

import math
from collections import Counter
from functools import cache
from itertools import product

from smtfb._ext.features import FeatureFunctions
from smtfb._ext.grammar import Grammar
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import UNLIMITED, Arc, Decoder, glue_grammar
from smtfb.decoding.language_models import read_language_model

SOURCE, TARGET, LABELS = "abc", "pqrs", "XYZ"
SPAN = 4


class RandomModel:
    """A back-off model with arbitrary values, in which many n-grams lack their prefix or suffix."""

    def __init__(self, random, order):
        self.order = order
        self.grams = {}
        for n in range(1, order + 1):
            for gram in product(["<s>", *TARGET[:-1], "<unk>", "</s>"], repeat=n):
                if "<s>" not in gram[1:] and "</s>" not in gram[:-1] and (n == 1 or random.random() < 1.1 / n):
                    backoff = round(random.uniform(-1, 0.3), 3) if n < order and random.random() < 0.6 else 0
                    self.grams[gram] = round(random.uniform(-2, 0), 3), backoff

    def write(self, path):
        sections = [[gram for gram in self.grams if len(gram) == n] for n in range(1, self.order + 1)]
        lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(sections, 1))]
        for n, grams in enumerate(sections, 1):
            lines += ["", f"\\{n}-grams:"]
            for gram in grams:
                log_prob, backoff = self.grams[gram]
                lines.append(f"{log_prob}\t{' '.join(gram)}" + (f"\t{backoff}" if backoff else ""))
        path.write_text("\n".join([*lines, "", "\\end\\", ""]))
        return path

    def _log_prob(self, gram):
        if gram in self.grams:
            return self.grams[gram][0]
        return self.grams.get(gram[:-1], (0, 0))[1] + self._log_prob(gram[1:])

    def features(self, name, words):
        known = ("<s>", *(word if (word,) in self.grams else "<unk>" for word in words), "</s>")
        total = sum(self._log_prob(known[max(0, end - self.order) : end]) for end in range(2, len(known) + 1))
        return {name: total, f"{name}_OOV": known.count("<unk>")}


def random_rules(random):
    rules = []
    while len(rules) < 14:
        label = random.choice("XXYZ")
        symbols = range(random.choice([1, 1, 2, 2, 3, 4]))
        source = [random.choice(SOURCE) if random.random() < 0.55 else (random.choice(LABELS),) for _ in symbols]
        gaps = sum(isinstance(symbol, tuple) for symbol in source)
        if len(source) == gaps == 1 and source[0][0] <= label:
            continue  # Unary rules only lead from later labels to earlier ones, so there is no cycle.
        for _ in range(random.choice([1, 1, 2])):
            target = [*range(gaps), *random.choices(TARGET, k=random.choice([0, 1, 1, 2, 3]))]
            random.shuffle(target)
            rules.append((label, source, target, {name: random.uniform(-1, 1) for name in random.sample("FGH", 2)}))
    return rules


def random_lattice(random):
    size = random.randint(1, 4)
    positions = [[Arc(word, 1, word, {})] for word in random.choices(SOURCE, k=size)]
    for _ in range(random.choice([0, 0, 2])):
        start, word = random.randrange(size), random.choice(SOURCE)
        if word not in [arc.word for arc in positions[start]]:
            positions[start].append(Arc(word, random.randint(1, size - start), word, {"Lattice": random.random()}))
    return positions


class Problem:
    """A random decoder and input, and `derivations`: each one's output, features and score, best first."""

    def __init__(self, random, folder, models, pop_limit=UNLIMITED):
        self.rules, self.positions = random_rules(random), random_lattice(random)
        self.models = {f"LM{i}": RandomModel(random, random.randint(1, 4)) for i in range(models)}
        names = [*"FGH", "Lattice", "Glue", "PassThrough", "WordPenalty"]
        names += [f"{name}{suffix}" for name in self.models for suffix in ("", "_OOV")]
        self.weights = Weights({name: random.uniform(-1, 1) for name in names})
        tables = {name: read_language_model(model.write(folder / name)) for name, model in self.models.items()}
        vocabulary = Vocabulary()
        functions = FeatureFunctions(vocabulary, tables, ["WordPenalty"])
        grammar = Grammar(functions, vocabulary, SPAN)
        grammar.add_rules(self.rules)
        self.decoder = Decoder(
            functions, vocabulary, [grammar, glue_grammar(functions, vocabulary)], pop_limit=pop_limit
        )
        self.chart = self.decoder.parse(self.decoder.lattice(self.positions))
        self.derivations = sorted(map(self._scored, self._enumerate()), key=lambda found: -found[2])

    def _scored(self, derivation):
        words, features = derivation
        features = {**features, "WordPenalty": -len(words) / math.log(10)}
        for name, model in self.models.items():
            features |= model.features(name, words)
        return " ".join(words), features, sum(self.weights[name] * value for name, value in features.items())

    def _enumerate(self):
        rules = [*self.rules, *(("X", [word], [word], {"PassThrough": 1}) for word in SOURCE)]
        rules += [("S", [("X",)], [0], {}), ("S", [("S",), ("X",)], [0, 1], {"Glue": 1})]

        @cache
        def derive(label, start, end):
            return [
                (
                    [word for part in target for word in ([part] if isinstance(part, str) else tails[part][0])],
                    add(own, path, *(tail[1] for tail in tails)),
                )
                for head, source, target, own in rules
                if head == label and (label != "S" or start == 0)
                for tails, path in match(tuple(source), start, end)
            ]

        def match(symbols, start, end):
            if not symbols or start + len(symbols) > end:
                yield from [([], {})] if not symbols and start == end else []
            elif isinstance(symbols[0], str):
                for arc in self.positions[start]:
                    if arc.word == symbols[0] and start + arc.distance <= end:
                        for tails, path in match(symbols[1:], start + arc.distance, end):
                            yield tails, add(path, arc.features)
            else:
                for middle in range(start + 1, end + 1):
                    for tails, path in match(symbols[1:], middle, end):
                        yield from (([first, *tails], path) for first in derive(symbols[0][0], start, middle))

        return derive("S", 0, len(self.positions))


def add(*vectors):
    total = Counter()
    for vector in vectors:
        total.update(vector)
    return total


def same_features(found, expected, tolerance=1e-4):
    return all(abs(found.get(name, 0) - expected.get(name, 0)) < tolerance for name in {*found, *expected})
