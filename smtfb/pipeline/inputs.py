"""The texts that the API's functions are given."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, cast

from smtfb.errors import InputError
from smtfb.learning.examples import Example
from smtfb.learning.tuning import ExampleSet
from smtfb.progress import log
from smtfb.storage.outputs import digest
from smtfb.text.lines import NamedLines, StrPath, Text, TextFile, read_parallel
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


def search_options(model: Model[Any]) -> dict[str, Any]:
    """Those that a run's result depends on."""
    return {name: getattr(model.options, name) for name in ("pop_limit", "raw", "max_length")}


class Gold(NamedTuple):
    """What feedback compares with: a line for each source."""

    text: Text
    role: str
    read: Callable[[str], str]
    """Brings a line into the form that is compared. May raise ValueError."""


def read_examples(model: Model[Any], source: Text, references: Sequence[Text], gold: Gold | None) -> ExampleSet:
    """Lines whose references are all blank are left out, and counted."""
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
    kept = [example for example in examples if example.references or not references or not example.source.strip()]
    if len(kept) < len(examples):
        log.warning("%s: skipped %d lines whose reference is blank", sources.name, len(examples) - len(kept))
    return ExampleSet(sources.name, kept)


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
