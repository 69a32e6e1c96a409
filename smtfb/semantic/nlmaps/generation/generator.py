"""Synthetic pairs of questions and parses about one extract (Lawrence 2018, section 3.4)."""

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate

from smtfb.semantic.nlmaps.generation.phrases import Kind, plural
from smtfb.semantic.nlmaps.generation.survey import Place, Survey
from smtfb.semantic.nlmaps.generation.templates import Derivation, Filler, NoWordingError
from smtfb.semantic.trees import Tree, write_tree

LOWERCASE_SHARES = {"question": 0.15, "search": 0.6}
"""How many pairs of each style are typed in lower case."""
INVENTED_SHARE = 0.12
"""The share of names that are made up. They teach the parser to copy an unknown place, and not to drop it."""
MAIN_AREA_SHARE = 0.3

_CUISINES = (
    "italian", "french", "chinese", "japanese", "indian", "greek", "thai", "mexican", "asian", "turkish", "spanish",
    "german", "american", "vietnamese", "korean", "lebanese", "mediterranean", "british", "african", "seafood", "pizza",
    "burger", "sushi",
)  # fmt: skip
_SYLLABLES = (
    "al", "bar", "cor", "dun", "el", "fen", "gor", "hal", "is", "jor", "kel", "lin", "mar", "nor",
    "os", "pel", "quin", "ros", "sten", "tor", "ul", "ven", "wick", "yar", "zel",
)  # fmt: skip
_NUMBER_WORDS = {1: "one", 2: "two", 3: "three", 4: "four", 5: "five", 10: "ten"}


class Generator:
    """Draws pairs from the templates, and is their `Vocabulary`: it fills in kinds of thing, names and numbers."""

    def __init__(self, survey: Survey, main_area: str | None, seed: int) -> None:
        self.survey, self.main_area, self.rng = survey, main_area, random.Random(seed)
        self._decks: dict[tuple[str, str], list[tuple[Kind, str]]] = {}
        self._place_weights = list(accumulate(place.weight for place in survey.places))
        self._town_at = cache(survey.selector.places.town_at)
        self._places: list[Place] = []
        """Those that the current pair names."""
        self._lowercase = False
        # Any other symbol names a group of the phrase table.
        self._special: Mapping[str, Callable[[], Filler]] = {
            "area": lambda: self._name(self._area()),
            "main": lambda: self._name(self.main_area or self._area()),
            "home": lambda: self._name(self._home()),
            "place": self._place,
            "nested": lambda: self._name(f"{self._pick(list(survey.areas))}, {self._area()}"),
            "street": lambda: self._name(self._pick(survey.streets)),
            "brand": self._brand,
            "cuisine": self._cuisine,
            "metres": self._metres,
            "number": lambda: self._number(self.rng.choice([2, 3, 4, 5, 10, self.rng.randint(2, 40)]), "{}"),
            "beyond": self._beyond,
            "stars": lambda: self._number(self.rng.randint(1, 5), "'{}'"),
        }

    def pairs(self, count: int, search_share: float) -> Iterator[tuple[str, str]]:
        for _ in range(count):
            yield self._pair("search" if self.rng.random() < search_share else "question")

    def draw(self, symbol: str, form: str, drawn: Mapping[str, object]) -> Filler:
        if symbol == "range":
            is_rare = isinstance(kind := drawn.get("kind"), Filler) and "far" in kind.groups
            return Filler("DIST_DAYTRIP" if is_rare else "DIST_INTOWN", {})
        filler = self._special[symbol]() if symbol in self._special else self._kind(symbol, form)
        if symbol != "home" and any(isinstance(d, Filler) and d.parse == filler.parse for d in drawn.values()):
            raise NoWordingError  # Such as "banks or banks".
        return filler

    def _pair(self, style: str) -> tuple[str, str]:
        while True:
            self._places, self._lowercase = [], self.rng.random() < LOWERCASE_SHARES[style]
            derivation = Derivation(self, self.rng)
            try:
                question = re.sub(r" +(?=[?,]|\.$)", "", " ".join(derivation.wording(style).split()))
                return question.lower() if self._lowercase else question, derivation.parse(style)
            except NoWordingError:
                continue

    # Kinds of thing

    def _kind(self, group: str, form: str) -> Filler:
        """Dealt from a deck, so that every phrase comes up before any has come up often."""
        column = {"do": "activities", "goods": "goods"}.get(form, "nouns")
        if not self._decks.get((group, column)):
            self._decks[group, column] = self._shuffled_deck(group, column)
        kind, phrase = self._decks[group, column].pop()
        forms = {form: phrase} if column != "nouns" else {"one": phrase, "many": plural(phrase)}
        parse = ",".join(f"keyval({_quoted(key)},{_quoted(value)})" for key, value in kind.tags)
        return Filler(parse, {**forms, "key": _quoted(kind.tags[0][0])}, kind.groups)

    def _shuffled_deck(self, group: str, column: str) -> list[tuple[Kind, str]]:
        deck = []
        for kind in self.survey.kinds:
            if self._belongs(kind, group):
                for rank, phrase in enumerate(getattr(kind, column)):
                    deck += [(kind, phrase)] * self._copies(kind, rank)
        if not deck:
            raise NoWordingError
        self.rng.shuffle(deck)
        return deck

    def _belongs(self, kind: Kind, group: str) -> bool:
        if group == "landmark":  # As in "near the station".
            return len(kind.tags) == 1 and ("common" in kind.groups or 0 < self.survey.counts[kind] <= 10)
        return group == "kind" or group in kind.groups or (group == "simple" and len(kind.tags) == 1)

    def _copies(self, kind: Kind, rank: int) -> int:
        """How often a phrase is in the deck. Kinds that the extract lacks are too, so that they get the answer "no"."""
        stressed = rank == 0 and ("common" in kind.groups or "far" in kind.groups)
        return 1 + (self.survey.counts[kind] > 0) + 4 * stressed

    def _cuisine(self) -> Filler:
        value = self.rng.choice([*_CUISINES, *self.survey.cuisines])
        word = value.replace("_", " ")
        is_nationality = re.search("(?:an|ese|ish|ch|ek|ai)$", word)
        return Filler(_quoted(value), {"one": word.title() if is_nationality else word})

    # Names

    def _pick(self, names: Sequence[str], weights: Sequence[float] | None = None) -> str:
        if not names or self.rng.random() < INVENTED_SHARE:
            return self._invented()
        return self.rng.choices(names, weights)[0]

    def _invented(self) -> str:
        sizes = [self.rng.randint(2, 3) for _ in range(self.rng.choice([1, 1, 1, 2]))]
        name = " ".join("".join(self.rng.choices(_SYLLABLES, k=size)) for size in sizes)
        return name if self._lowercase else name.title()

    def _area(self) -> str:
        if self.main_area and self.rng.random() < MAIN_AREA_SHARE:
            return self.main_area
        return self._pick(list(self.survey.areas), list(self.survey.areas.values()))

    def _place(self) -> Filler:
        if not self.survey.places or self.rng.random() < INVENTED_SHARE:
            return self._name(self._invented())
        [place] = self.rng.choices(self.survey.places, cum_weights=self._place_weights)
        self._places.append(place)
        return Filler(_quoted(place.name), {"one": place.name} | ({"kind": place.noun} if place.noun else {}))

    def _home(self) -> str:
        """The town that the pair's first place lies in, or any area if the pair has no real place."""
        town = self._town_at(self._places[0].position) if self._places else None
        if self._places and town not in self.survey.areas:
            raise NoWordingError
        return self._area() if town is None else town

    def _brand(self) -> Filler:
        name = self._pick(self.survey.brands)
        inflects = name in self.survey.names and name[-1].islower() and name[-1] != "s" and self.rng.random() < 0.5
        return Filler(_quoted(name), {"one": name, "many": f"{name}s" if inflects else name})

    def _name(self, name: str) -> Filler:
        return Filler(_quoted(name), {"one": name})

    # Numbers

    def _number(self, number: int, parse: str) -> Filler:
        word = _NUMBER_WORDS.get(number) if self.rng.random() < 0.4 else None
        return Filler(parse.format(number), {"one": word or str(number)})

    def _beyond(self) -> Filler:
        """More than 2 is at least 3, which the parser has to learn number by number."""
        number = self.rng.choice([1, 1, 2, 2, 3, 5, 10])
        return self._number(number, str(number + 1))

    def _metres(self) -> Filler:
        space = self.rng.choice(["", " "])
        if self.rng.random() < 0.55:
            metres = 50 * self.rng.randint(1, 18)
            return Filler(str(metres), {"one": f"{metres}{self.rng.choice([f'{space}m', ' metres', ' meters'])}"})
        kilometres = self.rng.choice([1, 1, 2, 2, 3, 5, 10, 1.5, 2.5, self.rng.randint(4, 60)])
        unit = self.rng.choice([f"{space}km", f"{space}km", " kilometres", " kilometers"])
        return Filler(str(int(1000 * kilometres)), {"one": f"{kilometres}{unit}"})


def _quoted(text: str) -> str:
    return write_tree(Tree(text, (), True))
