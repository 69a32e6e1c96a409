"""The cues from which names are tagged, and the tagger's training."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from smtfb._ext.name_tagger import Cues, NameTagger
from smtfb.semantic.parsing.names import Entry, Usage
from smtfb.semantic.parsing.words import Span, Words

EPOCHS, RATE, DROPOUT = 6, 0.15, 0.25
CASELESS_SHARE = 0.25
"""Of the updates that are made without capitals, since users and translators often write none."""
NOISY_SHARE = 0.2
"""Of those in which one ordinary word is unknown. A small corpus may teach that every unknown word is a name."""


class Tagged(NamedTuple):
    """A training question in the three forms that the tagger learns from, and its names."""

    cased: Cues
    caseless: Cues
    noisy: Cues
    names: Sequence[Span]

    @property
    def forms(self) -> list[Cues]:
        return [self.cased, self.caseless, self.noisy]


def name_cues(words: Words, cased: bool, known: Mapping[Span, Entry], usage: Usage, own: Usage | None = None) -> Cues:
    """Cues are named by what they see: the word, its shape, its habit, and what is glued to it; left or right of it.

    Stored taggers depend on these names. `own` is what a training question added to `usage`, and must not see.
    """
    stems = ["<", "<", *(word.stem for word in words.words), ">", ">"]
    shapes = ["<", *(word.shape if cased or word.shape[0] not in "Aa" else "?" for word in words.words), ">"]
    ends = [-1, *(end for _, end in words.bounds)]
    glued = [cased and start == end for (start, _), end in zip(words.bounds, ends, strict=False)] + [False]
    habits = ["<", *(_habit(word.stem, usage, own) for word in words.words), ">"]
    by_word = []
    for i, word in enumerate(words.words):
        before, left, stem, right, after = stems[i : i + 5]
        shape, habit = shapes[i + 1], habits[i + 1]
        by_word.append(
            [
                f"w {stem}", f"l {left}", f"r {right}", f"ll {before} {left}", f"rr {right} {after}",
                f"lw {left} {stem}", f"wr {stem} {right}", f"end {word.folded[-3:]}", f"ws {stem} {shape}",
                f"lg {glued[i]} {shapes[i] == '.'}", f"rg {glued[i + 1]} {shapes[i + 2] == '.'}",
                f"s {shape}", f"ls {shapes[i]} {shape}", f"rs {shape} {shapes[i + 2]}",
                f"h {habit}", f"hs {habit} {shape}",
                f"lh {habits[i]} {shapes[i]}", f"rh {habits[i + 2]} {shapes[i + 2]}",
            ]
        )  # fmt: skip
    by_span = {}
    for (start, end), entry in known.items():
        size = min(end - start, 3)
        cues = by_span[start, end] = ["listed", f"listed {size}"] if entry.listed else []
        if entry.seen:
            cues += ["seen", f"seen {size}", f"seen times {_magnitude(sum(entry.seen.values()))}"]
        if entry.inflected:
            by_span[start, end] = ["inflected", f"inflected {size}", f"ending {words.words[end - 1].folded[-1]}"]
    return Cues(by_word, by_span)


def tagged(
    words: Words, names: Sequence[Span], known: Mapping[Span, Entry], usage: Usage, own: Usage, rng: random.Random
) -> Tagged:
    caseless = name_cues(words, False, known, usage, own)
    cased = name_cues(words, True, known, usage, own) if words.cased else caseless
    named = {position for span in (*names, *known) for position in range(*span)}
    noisy = list(words.words)
    if ordinary := [i for i, word in enumerate(noisy) if i not in named and word.spelling.isalpha()]:
        position = rng.choice(ordinary)
        noisy[position] = noisy[position]._replace(stem=f"unknown {rng.getrandbits(32)}")
    keeps_case = words.cased and rng.random() > CASELESS_SHARE
    return Tagged(cased, caseless, name_cues(words._replace(words=noisy), keeps_case, known, usage, own), names)


def train_tagger(examples: Sequence[Tagged], seed: int) -> NameTagger:
    tagger, rng, order = NameTagger(), random.Random(seed), list(examples)
    for _ in range(EPOCHS):
        rng.shuffle(order)
        for example in order:
            [cues] = rng.choices(example.forms, [1 - CASELESS_SHARE - NOISY_SHARE, CASELESS_SHARE, NOISY_SHARE])
            tagger.learn(cues, example.names, RATE, DROPOUT, rng.getrandbits(64))
    return tagger


def _habit(stem: str, usage: Usage, own: Usage | None) -> str:
    """How often the word was inside a name, and outside."""
    inside, outside = usage.inside.get(stem, 0), usage.outside.get(stem, 0)
    if own:
        inside, outside = inside - own.inside[stem], outside - own.outside[stem]
    return f"{_magnitude(inside)}{_magnitude(outside)}"


def _magnitude(count: int) -> int:
    return 0 if count < 1 else 1 if count < 3 else 2 if count < 15 else 3
