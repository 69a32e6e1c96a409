"""The parser of Lawrence (2018), section 4.1, built from a translator: the baseline of parser_accuracy.py.

Stemmed questions are translated into tokens, and the first tree among the 100 best is the parse.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import smtfb
from recipe import made
from smtfb.pipeline.steps import align_texts
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.words import Reader
from smtfb.semantic.trees import Tree
from smtfb.training.model import Model
from smtfb.training.rule_settings import LOOSE, RuleSettings

HELD_OUT, KBEST, ORDER = 1 / 6, 100, 5
SYSTEMS = {
    "thesis": ("dense", False),
    "thesis +sparse": ("sparse", False),
    "thesis +pass +cfg": ("dense", True),
    "thesis +sparse +pass +cfg": ("sparse", True),
}


def thesis_systems(
    language: Language, question_language: str, train: Sequence[Sequence[str]], questions: Sequence[str], work: Path
) -> dict[str, list[str]]:
    """Each system's parses. Weights are tuned on held-out pairs, and then used with the rules of all pairs."""
    reader = Reader(question_language)
    pairs = [
        (_stems(reader, question), " ".join(language.linearize(language.read(parse)))) for question, parse, *_ in train
    ]
    random.Random(0).shuffle(pairs)
    held_out = round(HELD_OUT * len(pairs))
    source, reference = map(list, zip(*pairs[:held_out], strict=True))
    partial, whole = _translator(pairs[held_out:], work / "thesis-partial"), _translator(pairs, work / "thesis-whole")
    outputs = {}
    for name, (features, extended) in SYSTEMS.items():
        tuning = {"source": source, "reference": reference, "features": features, "held_out": 0, "leave_one_out": False}
        algo = "mert" if features == "dense" else "mira"
        tuned = made(work / f"thesis-{features}", smtfb.tune, partial, algo=algo, **tuning)
        model = smtfb.load(whole, weights=tuned / "weights")
        outputs[name] = [_parse(model, language, reader, question, extended) for question in questions]
    return outputs


def _stems(reader: Reader, question: str) -> str:
    return " ".join(word.stem for word in reader.question(question).words)


def _translator(pairs: Sequence[tuple[str, str]], output: Path) -> Path:
    source, target = map(list, zip(*pairs, strict=True))
    links = list(align_texts(source, target, symmetrization="intersect", word_order="unrelated").lines())
    rules = RuleSettings(looseness=LOOSE)
    return made(output, smtfb.train, source, target, tokenized=True, alignment=links, order=ORDER, rules=rules)


def _parse(model: Model, language: Language, reader: Reader, question: str, extended: bool) -> str:
    """With `extended`, a word that is passed through becomes a string, and the grammar has to admit the tree."""
    strings = {word.stem: f"{language.spell(word.spelling)}@s" for word in reader.question(question).words}
    for hypothesis in model.kbest(_stems(reader, question), KBEST):
        tokens = hypothesis.output.split()
        if extended:
            tree = language.delinearize([strings.get(token, token) for token in tokens])
        else:
            tree = language.delinearize(tokens) or _any_tree(tokens)
        if tree:
            return language.write(tree)
    return ""


def _any_tree(tokens: Sequence[str]) -> Tree | None:
    def read(rest: Iterator[str]) -> Tree:
        label, _, arity = next(rest).rpartition("@")
        if not label:
            raise ValueError("a word was passed through")
        return Tree(label, (), True) if arity == "s" else Tree(label, tuple([read(rest) for _ in range(int(arity))]))

    try:
        rest = iter(tokens)
        tree = read(rest)
    except (StopIteration, ValueError):
        return None
    return None if list(rest) else tree
