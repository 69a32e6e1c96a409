"""`smtfb.train_parser`, `smtfb.ask`, and the error analysis."""

import os
from dataclasses import asdict
from typing import NamedTuple, cast

from smtfb.decoding.limits import DEFAULT_MAX_LENGTH
from smtfb.decoding.weights import write_weights
from smtfb.errors import InputError
from smtfb.extras import require
from smtfb.neural.settings import BACKEND, NeuralSettings
from smtfb.pipeline.databases import as_osm, open_database
from smtfb.pipeline.inputs import paths_among
from smtfb.pipeline.load import ModelOrPath, load, opened
from smtfb.progress import log
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.database import Database
from smtfb.semantic.error_analysis import ErrorAnalysis, count_errors
from smtfb.semantic.language import Language
from smtfb.semantic.parser import KIND
from smtfb.semantic.parsing.names import read_names
from smtfb.semantic.parsing.pairs import Pairs
from smtfb.semantic.parsing.settings import MOST_NODES, ParserSettings
from smtfb.semantic.parsing.words import STEMMERS, Reader, Words
from smtfb.semantic.trees import ParseError, Tree
from smtfb.storage.outputs import digest, whole_output
from smtfb.text.conventions import language_code
from smtfb.text.lines import NamedLines, StrPath, Text, read_parallel
from smtfb.training.folder import WEIGHTS, Manifest


def train_parser(
    *,
    language: StrPath | Language,
    questions: Text,
    parses: Text,
    output: StrPath,
    question_language: str = "en",
    names: Text | None = None,
    backend: str = "chart",
    settings: ParserSettings | NeuralSettings | None = None,
    seed: int = 1,
    force: bool = False,
    jobs: int | None = None,
) -> AnyParser:
    """Train a parser on questions and their parses, write it to the new folder `output`, and open it.

    `language` is the name of a built-in language or a grammar file. `names` is an optional list of names.
    `backend` is `chart` or `neural`, and `settings` are of its kind.
    """
    settings = _settings_for(backend, settings)
    grammar = language if isinstance(language, Language) else Language.load(language)
    code = language_code(question_language)
    question_lines, parse_lines = read_parallel([questions, parses], ["questions", "parses"])
    listed = [] if names is None else read_names(names, grammar, code)
    reader = Reader(code)
    if code not in STEMMERS:
        log.warning(
            "no stemmer for the language %s, so words stay whole; there is one for %s", code, " ".join(STEMMERS)
        )
    words, trees = _usable_pairs(question_lines, parse_lines, grammar, reader)
    digests = {"grammar": digest([grammar.text]), "questions": digest(question_lines), "parses": digest(parse_lines)}
    digests |= {"names": digest(map(repr, listed))} if listed else {}
    chosen = {"question_language": code, "seed": seed, "parser": asdict(settings)}
    chosen |= {"backend": backend} if backend != "chart" else {}
    read = paths_among(language, questions, parses, names)
    with whole_output(output, force=force, inputs=read, key={**chosen, **digests}) as work:
        log.info("training on %s pairs", f"{len(trees):,}")
        manifest = Manifest(KIND, chosen, digests)
        if isinstance(settings, NeuralSettings):
            from smtfb.neural.training import train_into

            train_into(work, manifest, Pairs(grammar, reader, words, trees, listed), settings, seed, jobs)
        else:
            from smtfb.semantic.parsing.training import Training

            pairs = Pairs(grammar, reader, words, trees, listed, settings.copy_words)
            parts, weights = Training(pairs, settings, seed, jobs, work.checkpoints).run()
            parts.save(work.result)
            write_weights(weights, work.result / WEIGHTS)
            manifest.save(work.result)
    return cast("AnyParser", load(output))


def _settings_for(backend: str, given: ParserSettings | NeuralSettings | None) -> ParserSettings | NeuralSettings:
    if backend not in ("chart", BACKEND):
        raise InputError(f"--backend must be chart or {BACKEND}, not {backend!r}")
    kind = NeuralSettings if backend == BACKEND else ParserSettings
    if not isinstance(given, kind | None):
        raise InputError(f"the backend {backend} takes {kind.__name__}, not {type(given).__name__}")
    if backend == BACKEND:
        require("neural", "the neural parser")
    return given or kind()


def _usable_pairs(
    questions: NamedLines, parses: NamedLines, language: Language, reader: Reader
) -> tuple[list[Words], list[Tree]]:
    usable_words, usable_trees = [], []
    for number, (question, parse) in enumerate(zip(questions, parses, strict=True), 1):
        try:
            tree = language.read(parse) if parse.strip() else None
        except ParseError as error:
            raise error.in_file(parses.name, number) from None
        words = reader.question(question)
        if tree and 0 < len(words.words) <= DEFAULT_MAX_LENGTH and sum(1 for _ in tree.nodes()) <= MOST_NODES:
            usable_words.append(words)
            usable_trees.append(tree)
    if not usable_trees:
        raise InputError(f"{questions.name} and {parses.name} hold no usable pair: each has an empty or too long side")
    if skipped := len(questions) - len(usable_trees):
        limits = f"{DEFAULT_MAX_LENGTH} words or {MOST_NODES} nodes"
        log.warning("%s: skipped %d pairs with an empty side, or more than %s", questions.name, skipped, limits)
    return usable_words, usable_trees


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


def analyse_errors(outputs: Text, *, reference: Text, language: StrPath | Language) -> ErrorAnalysis:
    """Sort the wrong parses among `outputs` into the kinds of error that the language's grammar file names."""
    grammar = language if isinstance(language, Language) else Language.load(language)
    parses, golds = read_parallel([outputs, reference], ["outputs", "reference"])
    return count_errors(grammar, parses, grammar.read_all(golds))
