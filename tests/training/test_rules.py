"""On-demand extraction against cdec's grammars, and against counting every occurrence by definition."""

import math
import random
import re
from collections import Counter, defaultdict
from itertools import combinations, islice, product

import pytest

from smtfb._ext.features import FeatureFunctions
from smtfb._ext.grammar_writer import GrammarWriter
from smtfb._ext.lattice import Lattice
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.decoder import Arc
from smtfb.text.corpus import Corpus
from smtfb.text.lines import TextFile
from smtfb.training.index import build_index
from smtfb.training.links import read_alignment
from smtfb.training.rule_settings import RuleSettings
from smtfb.training.rules import CACHE_BYTES, NAMES, RuleSource


class Extractor:
    def __init__(self, sources, targets, links, cache_bytes=CACHE_BYTES, **settings):
        self.vocabulary = Vocabulary()
        source, target = (Corpus.encode(map(str.split, side), self.vocabulary) for side in (sources, targets))
        arrays = build_index(source, target, read_alignment(links, source, target))
        for name in NAMES:
            self.vocabulary.add(name)
        functions = FeatureFunctions(self.vocabulary, {}, [])
        self.rules = RuleSource(arrays, functions, RuleSettings(**{"sample_size": 0, **settings}), cache_bytes)

    def __call__(self, positions, leave_out=None):
        grammar = self.rules.grammar(Lattice(Vocabulary(self.vocabulary), positions), leave_out)
        return read_rules(GrammarWriter().format(grammar).decode().splitlines())


def read_rules(lines):
    fields = (line.split(" ||| ") for line in lines)
    return {(f[1], f[2]): {n: float(v) for n, v in (pair.split("=") for pair in f[3].split())} for f in fields}


def applies(source, words, span=15):
    pattern = "".join(r"(?:\S+ )+" if s.startswith("[X,") else re.escape(s) + " " for s in source.split())
    windows = (words[start : start + size] for start in range(len(words)) for size in range(1, span + 1))
    return any(re.fullmatch(pattern, " ".join(window) + " ") for window in windows)


def test_the_rules_are_cdecs(data, reference):
    files = data / "multi30k/train.de.gz", data / "multi30k/train.en.gz", reference / "cdec/multi30k/train.alignment.gz"
    extract = Extractor(*(list(islice(TextFile(file), 2000)) for file in files))
    for number, line in enumerate(islice(TextFile(data / "multi30k/test.de.gz"), 10)):
        ours, theirs = extract(line.split()), read_rules(TextFile(reference / f"cdec/unsampled/grammar.{number}.gz"))
        assert not any(
            applies(source, line.split()) for source in {source for source, _ in theirs.keys() - ours.keys()}
        )
        for rule, features in ours.items():
            assert features == pytest.approx(theirs[rule], abs=1e-4)


def random_corpus(seed):
    chance, pairs = random.Random(seed), []
    for _ in range(12):
        source = chance.choices("abc", k=chance.randint(1, 7))
        target = chance.choices("pqr", k=max(1, len(source) + chance.randint(-1, 2)))
        near = [(i, i + chance.choice([0, 0, 0, 1, -1, 2])) for i in range(len(source)) for _ in range(2)]
        pairs.append(
            (source, target, sorted({(i, j) for i, j in near if 0 <= j < len(target) and chance.random() < 0.5}))
        )
    return pairs


def extractor_of(pairs, **settings):
    sides = [[" ".join(pair[side]) for pair in pairs] for side in (0, 1)]
    return Extractor(*sides, [" ".join(f"{i}-{j}" for i, j in pair[2]) for pair in pairs], **settings)


def phrase_pairs(source, target, links, span, loose):
    """Chiang (2007): spans with a link inside and none leading out."""
    for (a, b), (c, d) in product(combinations(range(len(source) + 1), 2), combinations(range(len(target) + 1), 2)):
        inside = [(i, j) for i, j in links if a <= i < b or c <= j < d]
        if inside and max(b - a, d - c) <= span and all(a <= i < b and c <= j < d for i, j in inside):
            rows, columns = zip(*inside, strict=True)
            if loose or (min(rows), max(rows) + 1, min(columns), max(columns) + 1) == (a, b, c, d):
                yield a, b, c, d


def with_gaps(words, start, end, gaps):
    numbered = {low: f"[X,{number}]" for number, (low, _) in enumerate(gaps, 1)}
    kept = (i for i in range(start, end) if i in numbered or not any(low <= i < high for low, high in gaps))
    return " ".join(numbered.get(i, words[i]) for i in kept)


def rules_by_definition(pairs, span, loose=False):
    """For each rule, the occurrences of its core that yield it."""
    found = defaultdict(set)
    for number, (source, target, links) in enumerate(pairs):
        phrases = list(phrase_pairs(source, target, links, span, loose))
        for a, b, c, d in phrases:
            inner = [p for p in phrases if a <= p[0] and p[1] <= b and c <= p[2] and p[3] <= d]
            for gaps in (gaps for count in range(3) for gaps in combinations(inner, count)):
                if len(gaps) == 2 and (gaps[0][1] >= gaps[1][0] or max(g[2] for g in gaps) < min(g[3] for g in gaps)):
                    continue
                words = tuple(i for i in range(a, b) if not any(g[0] <= i < g[1] for g in gaps))
                if len(words) + len(gaps) <= 5 and any(i in words for i, _ in links):
                    sides = (
                        with_gaps(source, a, b, [g[:2] for g in gaps]),
                        with_gaps(target, c, d, [g[2:] for g in gaps]),
                    )
                    found[sides].add((number, words))
    return found


def core_occurrences(source, pairs, span):
    core = re.sub(r"^\[X,1\] | \[X,\d\]$", "", source).split()
    words = [(word, place > 0 and core[place - 1][0] == "[") for place, word in enumerate(core) if word[0] != "["]
    return sum(
        chosen[-1] - chosen[0] < span
        and all(sentence[i] == word for i, (word, _) in zip(chosen, words, strict=True))
        and all((chosen[n] - chosen[n - 1] > 1) == words[n][1] for n in range(1, len(words)))
        for sentence, _, _ in pairs
        for chosen in combinations(range(len(sentence)), len(words))
    )


@pytest.mark.parametrize("seed", range(12))
def test_tight_rules_and_their_counts(seed):
    pairs, span, words = random_corpus(seed), 4 + seed % 4, random.Random(seed).choices("abc", k=7)
    ours, expected = extractor_of(pairs, max_span=span)(words), rules_by_definition(pairs, span)
    assert ours
    assert ours.keys() <= expected.keys()
    for rule, features in ours.items():
        count, samples = round(10 ** features["CountEF"] - 1), round(10 ** features["SampleCountF"] - 1)
        assert samples == core_occurrences(rule[0], pairs, span)
        assert features["EgivenFCoherent"] == pytest.approx(math.log10(samples / count), abs=1e-5)
        # An edge gap is only ever the smallest consistent one, so the definition can find more of those.
        assert count <= len(expected[rule]) if "[" in (rule[0][0], rule[0][-5:][0]) else count == len(expected[rule])
    inner = {rule for rule in expected if rule[0][0] != "[" and rule[0][-1] != "]" and applies(rule[0], words, span)}
    assert inner <= ours.keys()


@pytest.mark.parametrize("seed", range(6))
def test_loose_rules(seed):
    pairs, words = random_corpus(seed)[:6], random.Random(seed).choices("abc", k=6)
    ours, expected = extractor_of(pairs, looseness=6)(words), rules_by_definition(pairs, 15, loose=True)
    assert extractor_of(pairs)(words).keys() < ours.keys() <= expected.keys()
    for rule, occurrences in expected.items():
        if rule[0][0] != "[" and rule[0][-1] != "]" and applies(rule[0], words):
            assert 10 ** ours[rule]["CountEF"] - 1 == pytest.approx(len(occurrences), abs=1e-3)


def test_lexical_features():
    ours = Extractor(["a b", "a"], ["p q r", "q"], ["0-0 1-2", "0-0"])(["a", "b"])["a b", "p q r"]
    # p(p|a) = 1/2, p(q|NULL) = 1, p(r|b) = 1; p(a|p) = 1, p(b|r) = 1
    assert (ours["MaxLexEgivenF"], ours["MaxLexFgivenE"]) == pytest.approx((math.log10(2), 0))


@pytest.mark.parametrize("seed", range(4))
def test_leaving_a_pair_out_counts_as_if_it_were_not_there(seed):
    pairs = random_corpus(seed)
    extract = extractor_of(pairs)

    def counts(rules):
        return {rule: [v for n, v in features.items() if "Lex" not in n] for rule, features in rules.items()}

    for number, (words, _, _) in enumerate(pairs):
        whole = extract(words)
        assert counts(extract(words, number)) == counts(extractor_of(pairs[:number] + pairs[number + 1 :])(words))
        assert extract(words) == whole


def test_a_line_finds_its_own_pair():
    rules = Extractor(["a b", "a", "b a", "a"], ["p"] * 4, ["0-0"] * 4).rules
    assert [rules.pair_of(["a"], likeliest) for likeliest in range(4)] == [1, 1, 1, 3]
    assert rules.pair_of(["b"], 0) is rules.pair_of(["z"], 0) is rules.pair_of([], 0) is None


def test_the_cache_changes_nothing():
    pairs = random_corpus(1) * 3
    cached, forgetful = extractor_of(pairs, sample_size=5), extractor_of(pairs, sample_size=5, cache_bytes=0)
    for words, _, _ in pairs:
        assert list(cached(words).items()) == list(forgetful(words).items())
    assert Counter(round(10 ** f["SampleCountF"] - 1) for f in cached(["a"]).values()).keys() == {5}


def test_a_lattice_gets_the_rules_of_all_its_paths():
    extract = extractor_of(random_corpus(2))
    lattice = ["a", [Arc("b", 1, None, {}), Arc("c", 2, None, {})], "a", "b"]
    assert extract(lattice).items() >= {**extract(list("abab")), **extract(list("acb"))}.items()
