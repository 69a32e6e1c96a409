"""The feedback that `tune` is asked for: from gold answers, gold parses, a function or a command."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias, cast

from smtfb.errors import InputError
from smtfb.learning.command import CommandFeedback
from smtfb.learning.examples import Example
from smtfb.learning.feedback import Feedback, FunctionFeedback
from smtfb.learning.journal import Journal
from smtfb.metrics.answers import answer_scores, is_empty_answer, same_answer
from smtfb.parallel import AtHome
from smtfb.pipeline.databases import check_language, open_database
from smtfb.pipeline.load import ModelOrPath, opened
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.database import Database
from smtfb.text.lines import StrPath
from smtfb.training.model import Model

Judge: TypeAlias = Callable[[str, str], float | None]

CACHED_PARSES = 200_000


class _ThroughParsers(Feedback):
    """Caches parses by question, never verdicts: two examples can share a translation.

    With n parsers, line i of a file goes to parser i mod n, so each can be trained without its own lines.
    With none, the outputs are parses already.
    """

    def __init__(self, parsers: Sequence[Model[Any]]) -> None:
        self._parsers = parsers
        self.journals = [Journal(cast("AnyParser", parser).parse_text) for parser in parsers]

    def parse(self, example: Example, output: str) -> str:
        return self.journals[example.line % len(self.journals)](output) if self.journals else output


class AnswerFeedback(_ThroughParsers):
    """An output is right if its parse gives the gold answer. Workers parse, but the database stays here."""

    name = "answer F1"

    def __init__(self, parsers: Sequence[Model[Any]], execute: Callable[[str], str]) -> None:
        super().__init__(parsers)
        self._execute = lru_cache(CACHED_PARSES)(execute)
        self._same = lru_cache(CACHED_PARSES)(same_answer)

    def __reduce__(self) -> tuple[Any, ...]:
        return AnswerFeedback, (self._parsers, AtHome(self._execute))

    def outcome(self, example: Example, output: str) -> str:
        """Its answer."""
        return self._execute(parse) if (parse := self.parse(example, output)) else ""

    def reward(self, example: Example, output: str) -> float | None:
        gold = example.gold or ""
        if not gold.strip():
            return None
        right = self._same(self.outcome(example, output), gold)
        # Nonsense also finds nothing, so an empty answer to an empty gold answer shows no success.
        return None if right and is_empty_answer(gold) else float(right)

    def score(self, examples: Sequence[Example], outcomes: Sequence[str]) -> float:
        return 100 * answer_scores(outcomes, [example.gold or "" for example in examples]).f1


class ParseFeedback(_ThroughParsers):
    """An output is right if its parse is the gold parse, which is given in the parser's tokens."""

    name = "exact match"

    def __init__(self, parsers: Sequence[Model[Any]], reader: Model[Any]) -> None:
        super().__init__(parsers)
        self._reader, self.tokens_of = reader, lru_cache(CACHED_PARSES)(reader.read_output)

    def __reduce__(self) -> tuple[Any, ...]:
        return ParseFeedback, (self._parsers, self._reader)

    def reward(self, example: Example, output: str) -> float | None:
        if not example.gold:
            return None
        parse = self.parse(example, output)
        return float(bool(parse) and self.tokens_of(parse) == example.gold)


@dataclass(frozen=True)
class FeedbackOptions:
    function: Judge | None
    command: str | None
    timeout: float
    parsers: Sequence[ModelOrPath]
    database: Database | StrPath | None
    answers: bool
    parses: bool

    def open(self, model: Model[Any]) -> tuple[Feedback | None, dict[str, object]]:
        """The feedback, and what identifies it."""
        self._check(model)
        if self.command is not None:
            return CommandFeedback(self.command, self.timeout), {"feedback": self.command}
        if (function := self.function) is not None:
            name = getattr(function, "__qualname__", type(function).__qualname__)
            return FunctionFeedback(function), {"feedback": name}
        parsers = [opened(parser, "parser") for parser in self.parsers]
        key: dict[str, object] = {"parser": [[p.digest, p.options.pop_limit] for p in parsers]}
        if self.parses:
            return ParseFeedback(parsers, (parsers or [model])[0]), {**key, "feedback": "parses"}
        if self.database is None:
            return None, {}
        facts = open_database(self.database) if isinstance(self.database, str | os.PathLike) else self.database
        for parser in parsers or [model]:
            check_language(cast("AnyParser", parser), facts)
        return AnswerFeedback(parsers, facts.execute), {**key, "feedback": "answers", "database": facts.digest}

    def _check(self, model: Model[Any]) -> None:
        if self.answers + self.parses + (self.function is not None) + (self.command is not None) > 1:
            raise InputError("give one kind of feedback: --answers, --parses, --feedback-command or a function")
        if self.answers != (self.database is not None):
            raise InputError("feedback from answers needs both --answers and --database")
        if not (self.answers or self.parses):
            if self.parsers:
                raise InputError("--parser needs --answers and --database, or --parses")
        elif model.manifest.kind == "parser":
            if self.parsers:
                raise InputError("the model is a parser itself; leave out --parser")
        elif not self.parsers:
            raise InputError("a translator's outputs have to be parsed before they are judged; give --parser")
