"""The texts that the API's functions are given."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

from smtfb.errors import InputError
from smtfb.learning.examples import Example, ExampleSet
from smtfb.progress import log
from smtfb.storage.outputs import digest
from smtfb.text.lines import NamedLines, StrPath, Text, TextFile, read_parallel
from smtfb.training.model import Model

Texts: TypeAlias = Text | Sequence[Text]
"""One text, or a list of several. A list of strings is one text's lines, unless they are the names of files."""

_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w*")
_LONGEST_RATIO = 4


def each_text(texts: Texts | None) -> list[Text]:
    if texts is None:
        return []
    is_several = isinstance(texts, list | tuple) and not _are_lines(texts)
    return list(cast("Sequence[Text]", texts)) if is_several else [cast("Text", texts)]


def _are_lines(texts: Sequence[object]) -> bool:
    """Names of files that do not exist are no lines either: a model would be trained on them without a word."""
    if not texts or (isinstance(texts[0], os.PathLike | Iterable) and not isinstance(texts[0], str | bytes)):
        return False
    if isinstance(texts[0], str) and os.path.isfile(texts[0]):  # noqa: PTH113
        return False
    return not all(isinstance(text, str) and len(text) < 1000 and _FILE_NAME.fullmatch(text) for text in texts)


def paths_among(*things: object) -> Iterator[StrPath]:
    """The files and folders that a run reads, which its output must not replace."""
    for thing in things:
        if isinstance(thing, TextFile):
            yield thing.path
        elif isinstance(thing, Model):
            yield thing.folder
        elif isinstance(thing, str | os.PathLike):
            yield thing


class Gold(NamedTuple):
    """What feedback compares with: a line for each source."""

    text: Text
    role: str
    read: Callable[[str], str]
    """Brings a line into the form that is compared. May raise ValueError."""


def read_examples(model: Model[Any], source: Text, references: Sequence[Text], gold: Gold | None) -> ExampleSet:
    """Lines without a usable reference are left out, and counted."""
    texts, roles = [source, *references], ["source", *["references"] * len(references)]
    sources, *others = read_parallel([*texts, gold.text], [*roles, gold.role]) if gold else read_parallel(texts, roles)
    golds = _read_each(others.pop(), gold.read) if gold else None
    model.check_sources(sources, sources.name)
    for lines in others:
        model.check_outputs(lines, lines.name)
    tokens = [_read_each(lines, model.read_output) for lines in others]
    examples = [
        Example(line, text, tuple(filter(None, (side[line] for side in tokens))), golds[line] if golds else None)
        for line, text in enumerate(sources)
    ]
    if others:
        examples = _with_references(examples, others[0].name, model.options.max_length)
    return ExampleSet(sources.name, examples)


def _with_references(examples: Sequence[Example], name: str, max_length: int) -> list[Example]:
    """One reference of thousands of words would decide the brevity penalty of the whole set."""

    def is_usable(example: Example) -> bool:
        longest = max_length + _LONGEST_RATIO * len(example.source.split())
        return any(len(reference.split()) <= longest for reference in example.references)

    kept = [example for example in examples if is_usable(example) or not example.source.strip()]
    if skipped := len(examples) - len(kept):
        if not any(example.references for example in kept):
            raise InputError(f"{name} has no usable reference: each is blank, or far longer than its source")
        log.warning("%s: skipped %d lines whose reference is blank, or far longer than its source", name, skipped)
    return kept


def _read_each(lines: NamedLines, read: Callable[[str], str]) -> list[str]:
    results = []
    for number, line in enumerate(lines, 1):
        try:
            results.append(read(line) if line.strip() else "")
        except ValueError as error:
            raise InputError.at(lines.name, number, str(error)) from None
    return results


def examples_digest(examples: Iterable[Example]) -> str:
    return digest(repr((e.line, e.source, e.references, e.gold)) for e in examples)
