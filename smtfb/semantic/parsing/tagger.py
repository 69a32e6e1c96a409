"""The cues from which names are tagged, and the tagger's training."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from smtfb._ext.name_tagger import Cues, NameTagger
from smtfb.semantic.parsing.names import Entry, Usage
from smtfb.semantic.parsing.words import Words

EPOCHS, RATE, DROPOUT = 6, 0.15, 0.25
CASELESS_SHARE = 0.25
"""Of the updates that are made without capitals, since users and translators often write none."""


class Tagged(NamedTuple):
    cased: Cues
    caseless: Cues
    names: Sequence[tuple[int, int]]


def name_cues(
    words: Words, cased: bool, known: Mapping[tuple[int, int], Entry], usage: Usage, own: Usage | None = None
) -> Cues:
    stems = ["<", "<", *(word.stem for word in words.words), ">", ">"]
    shapes = ["<", *(word.shape if cased or word.shape[0] not in "Aa" else "?" for word in words.words), ">"]
    habits = ["<", *(_habit(word.stem, usage, own) for word in words.words), ">"]
    by_word = []
    for i, word in enumerate(words.words):
        before, left, stem, right, after = stems[i : i + 5]
        shape, habit = shapes[i + 1], habits[i + 1]
        by_word.append(
            [
                f"w {stem}", f"l {left}", f"r {right}", f"ll {before} {left}", f"rr {right} {after}",
                f"lw {left} {stem}", f"wr {stem} {right}", f"end {word.folded[-3:]}", f"ws {stem} {shape}",
                f"s {shape}", f"ls {shapes[i]} {shape}", f"rs {shape} {shapes[i + 2]}",
                f"h {habit}", f"hs {habit} {shape}", f"lh {habits[i]} {shapes[i]}", f"rh {habits[i + 2]} {shapes[i + 2]}",
            ]
        )  # fmt: skip
    by_span = {}
    for (start, end), entry in known.items():
        size = min(end - start, 3)
        cues = by_span[start, end] = ["listed", f"listed {size}"] if entry.listed else []
        if entry.seen:
            cues += ["seen", f"seen {size}", f"seen times {_magnitude(sum(entry.seen.values()))}"]
    return Cues(by_word, by_span)


def train_tagger(examples: Sequence[Tagged], seed: int) -> NameTagger:
    tagger, rng, order = NameTagger(), random.Random(seed), list(examples)
    for _ in range(EPOCHS):
        rng.shuffle(order)
        for cased, caseless, names in order:
            tagger.learn(
                caseless if rng.random() < CASELESS_SHARE else cased, names, RATE, DROPOUT, rng.getrandbits(64)
            )
    return tagger


def _habit(stem: str, usage: Usage, own: Usage | None) -> str:
    """How often the word was inside a name, and outside."""
    inside, outside = usage.inside.get(stem, 0), usage.outside.get(stem, 0)
    if own:
        inside, outside = inside - own.inside[stem], outside - own.outside[stem]
    return f"{_magnitude(inside)}{_magnitude(outside)}"


def _magnitude(count: int) -> int:
    return 0 if count < 1 else 1 if count < 3 else 2 if count < 15 else 3
