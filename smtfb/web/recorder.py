"""Checks feedback against what was shown, and appends it to the log."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from smtfb.errors import InputError, excerpt
from smtfb.learning.logs.appending import Appender
from smtfb.learning.logs.definition import system_of
from smtfb.progress import log
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.language import Language
from smtfb.semantic.nlmaps.statements import judged_fields, statements_of
from smtfb.semantic.trees import ParseError, Tree
from smtfb.web.exchanges import Exchange, Refusal
from smtfb.web.messages import Feedback


def expert_tree(language: Language, parse: str) -> Tree:
    try:
        return language.read(parse)
    except ParseError as error:
        raise InputError(f"This is not a valid parse: {error}.") from None


def claims_of(language: Language, parse: str) -> set[str]:
    return {statement.claim for statement in statements_of(language, language.read(parse))} if parse else set()


def check_verdicts(language: Language, exchange: Exchange, verdicts: Mapping[str, bool]) -> None:
    if strange := verdicts.keys() - claims_of(language, exchange.parse):
        raise InputError(f"The parse does not make the claim {excerpt(min(strange))}.")


class Recorder:
    def __init__(self, parser: AnyParser, appender: Appender) -> None:
        self._language, self._system, self._appender = parser.language, system_of(parser), appender

    def record(self, exchange: Exchange, feedback: Feedback) -> None:
        """On return the entry is on the disk. An exchange takes each kind of feedback once."""
        fields = self._corrected(feedback.parse) if feedback.parse is not None else self._judged(exchange, feedback)
        entry = {"source": exchange.source, **fields, "reading": exchange.id}
        entry["time"] = datetime.now(UTC).isoformat(timespec="seconds")
        if exchange.question != exchange.source:
            entry["question"] = exchange.question
        with exchange.saving:
            if fields["feedback"] in exchange.saved:
                raise Refusal(409, "This feedback has been saved before. Ask again to give another.")
            self._append(entry)
            exchange.saved.add(fields["feedback"])

    def _corrected(self, parse: str) -> dict[str, Any]:
        tree = expert_tree(self._language, parse)
        right = {statement.claim: True for statement in statements_of(self._language, tree)}
        judged = judged_fields(self._language, tree, right) if right else {"reward": 1.0}
        return {"output": self._language.write(tree), **judged, "feedback": "expert"}

    def _judged(self, exchange: Exchange, feedback: Feedback) -> dict[str, Any]:
        if not exchange.parse or exchange.origin == "expert":
            raise InputError("The parser did not give this answer, so the only feedback on it is the right parse.")
        if feedback.verdicts is not None:
            check_verdicts(self._language, exchange, feedback.verdicts)
            judged = judged_fields(self._language, self._language.read(exchange.parse), feedback.verdicts)
            judged["feedback"] = "statements"
        elif exchange.searched:
            raise InputError("A name search gave this answer, so whether it helped says nothing about the parse.")
        else:
            judged = {"reward": float(bool(feedback.helpful)), "feedback": "helpful"}
        return {"output": exchange.parse, **judged, "origin": exchange.origin, "system": self._system}

    def _append(self, entry: Mapping[str, Any]) -> None:
        try:
            self._appender.append(entry)
        except (InputError, OSError) as error:
            log.error("%s", error)  # It names a path, which is for the operator alone.
            raise Refusal(503, "Your feedback could not be saved. Please try again later.") from None
