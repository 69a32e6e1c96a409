"""`smtfb.generate_pairs`: training data for a parser, from an OpenStreetMap extract alone."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from smtfb.errors import InputError
from smtfb.pipeline.databases import import_database, open_osm, osm_format
from smtfb.pipeline.inputs import paths_among
from smtfb.progress import log, track
from smtfb.semantic.answer import QueryError
from smtfb.semantic.database_file import is_database_file
from smtfb.semantic.nlmaps.generation.phrases import Kind, built_in_phrases, read_phrases
from smtfb.storage.outputs import MANIFEST, whole_output
from smtfb.text.lines import StrPath, Text

if TYPE_CHECKING:
    from smtfb.semantic.nlmaps.database import OsmDatabase

FORMAT, VERSION = "smtfb-synthetic-pairs", 1
QUESTIONS, PARSES, NAMES, DATABASE = "questions.en", "parses.mrl", "names.txt", "map.db"
_PAIRS_PER_NOUN = 6


class Generated(NamedTuple):
    questions: Path
    parses: Path
    names: Path
    database: Path


def generate_pairs(
    extract: StrPath,
    output: StrPath,
    *,
    pairs: int = 8000,
    search_style: float = 0.3,
    phrases: Sequence[Text] = (),
    seed: int = 1,
    force: bool = False,
) -> Generated:
    """Write synthetic questions, their parses and the extract's names to the new folder `output`.

    `extract` is a database, or an OpenStreetMap file whose database is then written there too. `search_style` is the
    share of questions that are keywords. The tables in `phrases` are added to the built-in one.
    """
    if pairs < 1 or not 0 <= search_style <= 1:
        raise InputError("--pairs has to be at least 1, and --search-style from 0 to 1")
    kinds = _merged(built_in_phrases(), [kind for table in phrases for kind in read_phrases(table)])
    is_source = osm_format(extract) is not None and not is_database_file(Path(extract))
    with whole_output(output, force=force, inputs=paths_among(extract, *phrases)) as work:
        work.result.mkdir()
        if is_source:
            import_database(extract, work.result / DATABASE)
        database = open_osm(work.result / DATABASE if is_source else extract)
        _write_pairs(database, kinds, work.result, pairs, search_style, seed)
        settings = {"pairs": pairs, "search_style": search_style, "seed": seed, "database": database.digest}
        manifest = {"format": FORMAT, "version": VERSION, "synthetic": True, "settings": settings}
        _write(work.result / MANIFEST, [json.dumps(manifest, indent=2)])
    folder = Path(output)
    database_path = folder / DATABASE if is_source else Path(extract)
    return Generated(folder / QUESTIONS, folder / PARSES, folder / NAMES, database_path)


def _merged(built_in: Iterable[Kind], added: Sequence[Kind]) -> list[Kind]:
    """A noun that the user's tables have loses its built-in meaning."""
    taken = {noun.lower() for kind in added for noun in kind.nouns}
    kept = (kind._replace(nouns=tuple(noun for noun in kind.nouns if noun.lower() not in taken)) for kind in built_in)
    return [*added, *kept]


def _write_pairs(
    database: "OsmDatabase", kinds: Sequence[Kind], folder: Path, count: int, search_style: float, seed: int
) -> None:
    from smtfb.semantic.nlmaps.generation.generator import Generator
    from smtfb.semantic.nlmaps.generation.survey import Survey

    try:
        with database.selector() as selector:
            selector.store.set_deadline(math.inf)
            survey = Survey(selector, kinds)
            generator = Generator(survey, database.default_area, seed)
            questions, parses = zip(*track(generator.pairs(count, search_style), "Generating", count), strict=True)
    except QueryError as error:
        raise InputError(f"{database.path}: {error}") from None
    _write(folder / QUESTIONS, questions)
    _write(folder / PARSES, parses)
    # `parser train` refuses an empty list.
    _write(folder / NAMES, survey.names or ["OpenStreetMap"])
    found = f"{len(survey.kinds)} kinds of thing and {len(survey.names):,} names"
    log.info("wrote %s synthetic pairs, from %s", f"{count:,}", found)
    if count < (needed := _PAIRS_PER_NOUN * sum(len(kind.nouns) for kind in survey.kinds)):
        rounded = 1000 * math.ceil(needed / 1000)
        log.info("some phrases are rare or missing among so few; --pairs %d teaches them all", rounded)


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")
