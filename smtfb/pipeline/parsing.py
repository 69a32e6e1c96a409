"""`smtfb.train_parser`, and the error analysis."""

from dataclasses import asdict
from typing import cast

from smtfb.decoding.limits import DEFAULT_MAX_LENGTH
from smtfb.errors import InputError
from smtfb.extras import require
from smtfb.neural.settings import BACKEND, NeuralSettings
from smtfb.pipeline.inputs import paths_among
from smtfb.pipeline.load import load
from smtfb.progress import log
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.error_analysis import ErrorAnalysis, count_errors
from smtfb.semantic.language import Language
from smtfb.semantic.parser import KIND
from smtfb.semantic.parsing.hints import warn_of_spacing
from smtfb.semantic.parsing.names import read_names
from smtfb.semantic.parsing.pairs import Pairs
from smtfb.semantic.parsing.parts import save_parser
from smtfb.semantic.parsing.settings import MOST_NODES, ParserSettings
from smtfb.semantic.parsing.words import STEMMERS, Reader, Words
from smtfb.semantic.trees import ParseError, Tree
from smtfb.storage.outputs import digest, whole_output
from smtfb.text.conventions import language_code
from smtfb.text.lines import NamedLines, StrPath, Text, read_parallel
from smtfb.training.folder import Manifest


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
            save_parser(work.result, *Training(pairs, settings, seed, jobs, work.checkpoints).run(), manifest)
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
    usable_words, usable_parses, usable_trees = [], [], []
    for number, (question, parse) in enumerate(zip(questions, parses, strict=True), 1):
        try:
            tree = language.read(parse) if parse.strip() else None
        except ParseError as error:
            raise error.in_file(parses.name, number) from None
        words = reader.question(question)
        if tree and 0 < len(words.words) <= DEFAULT_MAX_LENGTH and sum(1 for _ in tree.nodes()) <= MOST_NODES:
            usable_words.append(words)
            usable_parses.append(parse)
            usable_trees.append(tree)
    if not usable_trees:
        raise InputError(f"{questions.name} and {parses.name} hold no usable pair: each has an empty or too long side")
    if skipped := len(questions) - len(usable_trees):
        limits = f"{DEFAULT_MAX_LENGTH} words or {MOST_NODES} nodes"
        log.warning("%s: skipped %d pairs with an empty side, or more than %s", questions.name, skipped, limits)
    warn_of_spacing(language, usable_parses, usable_trees)
    return usable_words, usable_trees


def analyse_errors(outputs: Text, *, reference: Text, language: StrPath | Language) -> ErrorAnalysis:
    """Sort the wrong parses among `outputs` into the kinds of error that the language's grammar file names."""
    grammar = language if isinstance(language, Language) else Language.load(language)
    parses, golds = read_parallel([outputs, reference], ["outputs", "reference"])
    return count_errors(grammar, parses, grammar.read_all(golds))
