"""From a question to a reading of it: a parse, its statements and its answer (Lawrence 2018, figure 4.3)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from smtfb.errors import InputError
from smtfb.semantic.any_parser import AnyParse, AnyParser
from smtfb.semantic.nlmaps.statements import statements_of
from smtfb.training.model import Model, RefusedError
from smtfb.web.exchanges import Exchange, Exchanges
from smtfb.web.messages import Answer, Ask, Page, Reading, Reconsider, Statement, Tag, Whereabouts, one_line
from smtfb.web.recorder import check_verdicts, claims_of, expert_tree
from smtfb.web.tips import tip

if TYPE_CHECKING:
    from smtfb.semantic.geoquery.funql import Geobase
    from smtfb.semantic.nlmaps.database import OsmDatabase
    from smtfb.web.atlas import Atlas

ALTERNATIVES = 100
"""How far down the k-best list a No is followed."""
_TRIED = 10
"""Up to so many alternatives are executed to find one that works; others may take a hotel for a town."""
DOUBT = 0.5
"""Below this confidence the page warns, and a place whose name is the question comes first."""
_EXAMPLES = (
    "How many restaurants are there in {}?",
    "Where are the museums in {}?",
    "Which cuisines are there in {}?",
    "What are the names of the hotels in {}?",
)


@dataclass
class Desk:
    """Thread-safe."""

    parser: AnyParser
    database: "Geobase | OsmDatabase"
    atlas: "Atlas | None" = None
    """The same database as a map, if it is one."""
    translator: Model[Any] | None = None
    threshold: float = 0
    exchanges: Exchanges = field(default_factory=Exchanges)

    def __post_init__(self) -> None:
        # A judge may say No several times in one form.
        self._candidates = lru_cache(maxsize=16)(lambda source: self._kbest(self.parser, source, ALTERNATIVES))

    def ask(self, request: Ask) -> Reading:
        source = request.question
        if self.translator and request.translate:
            translations = self._kbest(self.translator, source, 1)
            source = (one_line(translations[0].output) if translations else "") or source
        if request.parse is not None:
            parse = self.parser.language.write(expert_tree(self.parser.language, request.parse))
            return self._show(Exchange(request.question, source, parse, "expert"), request)
        best: AnyParse | None = next(iter(self._kbest(self.parser, source, 1)), None)
        confidence = best.confidence if best else 0.0
        parse = best.output if best and confidence >= self.threshold else ""
        return self._show(Exchange(request.question, source, parse, "parser", confidence), request)

    def page(self, request: Page) -> Answer:
        exchange = self.exchanges[request.id]
        if self.atlas and exchange.searched:
            return self.atlas.search(exchange.question, exchange.source)
        return self._answer(exchange.parse, request, request.offset)

    def reconsider(self, request: Reconsider) -> Reading | None:
        """The best parse without the statements judged wrong, among those that keep the most that were judged right."""
        exchange, language = self.exchanges[request.id], self.parser.language
        check_verdicts(language, exchange, request.verdicts)
        confirmed = {claim for claim, right in request.verdicts.items() if right}
        if len(confirmed) == len(request.verdicts):
            raise InputError("An alternative needs a statement that is judged wrong.")
        rejected = exchange.rejected | (request.verdicts.keys() - confirmed)
        claimed = [(parse, claims_of(language, parse.output)) for parse in self._candidates(exchange.source)]
        allowed = [(parse, len(confirmed & claims)) for parse, claims in claimed if rejected.isdisjoint(claims)]
        if not allowed:
            return None
        most = max(kept for _, kept in allowed)
        ranked: list[AnyParse] = [parse for parse, kept in allowed if kept == most][:_TRIED]
        best = next((parse for parse in ranked if not self._answer(parse.output, request).problem), ranked[0])
        other = Exchange(exchange.question, exchange.source, best.output, "alternative", best.confidence, rejected)
        return self._show(other, request)

    def examples(self) -> list[str]:
        """Questions for the empty page: those that this parser is sure of and this database can answer."""
        area = self.atlas.area if self.atlas and not self.translator else None
        questions = [one_line(example.format(area[:100])) for example in _EXAMPLES] if area else []
        readings = [self.ask(Ask(question=question)) for question in questions]
        return [each.question for each in readings if each.answer.total and not (each.doubtful or each.answer.searched)]

    def _kbest(self, model: Model[Any], line: str, k: int) -> Sequence[Any]:
        try:
            return model.kbest(line, k)
        except RefusedError:
            raise InputError("This question has too many words. Please shorten it.") from None

    def _show(self, exchange: Exchange, where: Whereabouts) -> Reading:
        """Answers the parse, and remembers the exchange for later pages and feedback."""
        answer = self._answer(exchange.parse, where)
        doubtful = exchange.origin == "parser" and (exchange.confidence or 0) < DOUBT
        if self.atlas and exchange.origin == "parser" and (doubtful or not answer.total):
            found = self.atlas.search(exchange.question, exchange.source)  # A name is best left untranslated.
            answer = found if found.total else answer
        exchange.searched = answer.searched
        self.exchanges.add(exchange)
        return Reading(
            id=exchange.id,
            origin=exchange.origin,
            question=exchange.question,
            source=exchange.source,
            parse=exchange.parse,
            confidence=exchange.confidence,
            doubtful=doubtful,
            overpass=self.atlas.overpass(exchange.parse, where) if self.atlas else "",
            statements=self._statements(exchange.parse),
            answer=answer,
        )

    def _answer(self, parse: str, where: Whereabouts, offset: int = 0) -> Answer:
        if not parse:
            return Answer(problem="We did not understand that. Please try other words.")
        if self.atlas:
            return self.atlas.answer(parse, where, offset)
        return Answer(**self.database.reply(parse).as_object())

    def _statements(self, parse: str) -> list[Statement]:
        language = self.parser.language
        return [
            Statement(kind=each.kind, claim=each.claim, text=each.text, tags=[_tag(*tag) for tag in each.tags])
            for each in (statements_of(language, language.read(parse)) if parse else [])
        ]


def _tag(key: str, value: str) -> Tag:
    return Tag(key=key, value=value, description=tip(key, value))
