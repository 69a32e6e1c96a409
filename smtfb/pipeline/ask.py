"""`smtfb.ask`."""

import os
from typing import NamedTuple, cast

from smtfb.errors import InputError
from smtfb.pipeline.databases import as_osm, check_language, open_database
from smtfb.pipeline.load import ModelOrPath, opened
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.database import Database
from smtfb.semantic.parser import KIND
from smtfb.text.lines import StrPath


class Reply(NamedTuple):
    question: str
    """As the parser was given it, which is after translation."""
    parse: str
    """Empty if there is none."""
    answer: str
    """Empty if there is no parse, or it failed."""
    confidence: float
    """In the best parse, even if that was not sure enough to be used."""
    remark: str | None = None
    """From a map: why there is no answer, such as an unknown place, or what was assumed."""


def ask(
    question: str,
    *,
    parser: ModelOrPath,
    database: Database | StrPath,
    translator: ModelOrPath | None = None,
    threshold: float = 0,
    area: str | None = None,
    location: tuple[float, float] | None = None,
) -> Reply:
    """Answer a raw question from a database, translating it first if there is a `translator`.

    A parse whose confidence is below `threshold` is not executed. On a map, `area` stands in where the question names
    none, and `location` is the user's latitude and longitude.
    """
    if question.encode(errors="ignore").decode() != question:
        raise InputError("the question is not UTF-8; set the terminal's encoding to that")
    reader = cast("AnyParser", opened(parser, KIND))
    facts = open_database(database) if isinstance(database, str | os.PathLike) else database
    check_language(reader, facts)
    if not (extract := as_osm(facts)) and (area or location):
        raise InputError("--area and --location are for a database of OpenStreetMap; leave them out")
    if translator is not None:
        translations = opened(translator, "translator").with_options(raw=True).kbest(question, 1)
        question = translations[0].output if translations else ""
    parse = reader.parse(question)
    if parse is None or parse.confidence < threshold:
        return Reply(question, "", "", parse.confidence if parse else 0)
    if extract:
        answer = extract.reply(parse.output, area=area, location=location)
        return Reply(question, parse.output, answer.text, parse.confidence, answer.remark)
    return Reply(question, parse.output, facts.execute(parse.output), parse.confidence)
