"""The texts that the API's functions are given."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

from smtfb.errors import InputError
from smtfb.learning.examples import Example
from smtfb.learning.tuning import ExampleSet
from smtfb.progress import log
from smtfb.storage.outputs import digest
from smtfb.text.lines import StrPath, Text, TextFile, name_of, read_parallel
from smtfb.training.model import Model

Texts: TypeAlias = Text | Sequence[Text]
"""One text, or a list of several. A list of strings is one text's lines, unless it starts with the name of a file."""


def each_text(texts: Texts | None) -> list[Text]:
    if texts is None:
        return []
    if not isinstance(texts, list | tuple) or (texts and isinstance(texts[0], str) and not os.path.isfile(texts[0])):  # noqa: PTH113
        return [cast("Text", texts)]
    return list(texts)


def paths_among(*things: object) -> Iterator[StrPath]:
    """The files and folders that a run reads, which its output must not replace."""
    for thing in things:
        if isinstance(thing, TextFile):
            yield thing.path
        elif isinstance(thing, Model):
            yield thing.folder
        elif isinstance(thing, str | os.PathLike):
            yield thing


def file_digest(path: StrPath) -> str:
    if not Path(path).is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_examples(model: Model[Any], source: Text, references: Sequence[Text], gold: Text | None) -> ExampleSet:
    """Lines whose references are all blank are left out, and counted."""
    golds = [] if gold is None else [gold]
    roles = ["source", *["references"] * len(references), *["answers"] * len(golds)]
    sources, *others = read_parallel([source, *references, *golds], roles)
    name = name_of(source, "source")
    model.check_sources(sources, name)
    tokens = [_read_references(model, text, lines) for text, lines in zip(references, others, strict=False)]
    examples = [
        Example(line, text, tuple(filter(None, (side[line] for side in tokens))), others[-1][line] if golds else None)
        for line, text in enumerate(sources)
    ]
    kept = [example for example in examples if example.references or not references or not example.source.strip()]
    if len(kept) < len(examples):
        log.warning("%s: skipped %d lines whose reference is blank", name, len(examples) - len(kept))
    return ExampleSet(name, kept)


def _read_references(model: Model[Any], text: Text, lines: Sequence[str]) -> list[str]:
    name = name_of(text, "references")
    model.check_outputs(lines, name)
    references = []
    for number, line in enumerate(lines, 1):
        try:
            references.append(model.read_output(line) if line.strip() else "")
        except ValueError as error:
            raise InputError.at(name, number, str(error)) from None
    return references


def examples_digest(examples: Iterable[Example]) -> str:
    return digest(repr((e.line, e.source, e.references, e.gold)) for e in examples)
