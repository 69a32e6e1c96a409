"""Synthetic data for `smtfb demo`: general German and English, an invented country, and questions about it.

The general text uses the questions' words mostly in another sense (`staaten` as governments, `punkt` as item), as a
parliament's proceedings do. A translator trained on it is fluent, but says what a geography parser has never seen.
"""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from smtfb.semantic.geoquery.facts import read_facts
from smtfb.semantic.geoquery.funql import Geobase

# Fillers are `German=English`, or one word for both. A slot has one filler throughout a template.
_SLOTS = {
    "people": "kinder=children, menschen=people, bürger=citizens, studenten=students, bauern=farmers, gäste=guests",
    "actor": "die kommission=the commission, der rat=the council, der minister=the minister",
    "sees": "prüft=examines, kennt=knows, nennt=names, beschreibt=describes, erwähnt=mentions, vergisst=forgets",
    "back": "unterstützen=support, brauchen=need, fordern=demand, kritisieren=criticise, begrüßen=welcome",
    "plan": "den vorschlag=the proposal, die reform=the reform, das gesetz=the law, den bericht=the report",
    "worry": "gefahr=danger, sorge=concern, hoffnung=hope, verantwortung=responsibility, aufgabe=task",
    "words": "vorwürfe=accusations, methoden=methods, pläne=plans, antworten=answers",
    "wrong": "betrug=fraud, wahnsinn=madness, zensur=censorship, erpressung=blackmail",
    "goods": "waren=goods, daten=data, geld=money, energie=energy",
    "ground": "den park=the park, den wald=the forest, das tal=the valley, das dorf=the village",
    "where": "europa=europe, frankreich=france, polen=poland, italien=italy, spanien=spain, portugal, bayern=bavaria",
    "town": "berlin, paris, wien=vienna, rom=rome, madrid, brüssel=brussels, hamburg",
    "river": "rhein=rhine, main, neckar, nil=nile",
    "good": "wichtig=important, neu=new, bekannt=known, schön=beautiful, alt=old",
    "now": "heute=today, jetzt=now, wieder=again, noch=still, auch=also",
}

# How often a sentence is drawn | German | English. In each group the questions' sense comes last, and is the rarer.
_GENERAL = """
6 | {actor} {sees} {plan} . | {actor} {sees} {plan} .
4 | die {people} in {where} {back} {plan} . | the {people} in {where} {back} {plan} .
3 | wie viele {people} leben in {town} ? | how many {people} live in {town} ?
2 | wie viele {people} {back} {plan} ? | how many {people} {back} {plan} ?
2 | was ist die hauptstadt von {where} ? | what is the capital of {where} ?
2 | was ist in {town} {now} {good} ? | what is {now} {good} in {town} ?
2 | wie lang ist der weg von {town} ? | how long is the way from {town} ?
2 | der {river} ist {now} {good} . | the {river} is {now} {good} .
2 | welche dörfer liegen am {river} ? | which villages lie on the {river} ?
2 | das dorf neben {town} ist {good} . | the village next to {town} is {good} .
4 | welche staaten {back} {plan} ? | which governments {back} {plan} ?
3 | wie viele staaten {back} {plan} ? | how many governments {back} {plan} ?
3 | die staaten in {where} {back} {plan} . | the states in {where} {back} {plan} .
4 | der staat {sees} {plan} . | the government {sees} {plan} .
2 | jeder staat ist {now} {good} . | every state is {now} {good} .
4 | in welchem land liegt {town} ? | in which country is {town} ?
2 | das land hessen {sees} {plan} . | the state of hesse {sees} {plan} .
5 | diese {words} grenzen an {wrong} . | these {words} verge on {wrong} .
2 | diese regionen grenzen an {where} . | these regions border {where} .
5 | wie groß ist die {worry} in {where} ? | how great is the {worry} in {where} ?
2 | das haus in {town} ist groß . | the house in {town} is large .
4 | was ist die größte {worry} in {where} ? | what is the greatest {worry} in {where} ?
2 | was ist der größte erfolg in {where} ? | what is the greatest success in {where} ?
3 | {actor} {sees} die größte fabrik . | {actor} {sees} the largest factory .
4 | die kleinste {worry} ist {now} {good} . | the slightest {worry} is {now} {good} .
2 | {actor} {sees} die kleinste fabrik . | {actor} {sees} the smallest factory .
4 | welche großen denker {back} {plan} ? | which great thinkers {back} {plan} ?
2 | die großen parteien {back} {plan} . | the major parties {back} {plan} .
4 | der höchste punkt auf der liste ist {good} . | the top item on the list is {good} .
3 | dieser punkt ist {now} {good} . | this item is {now} {good} .
2 | der höchste preis in {where} ist {good} . | the highest price in {where} is {good} .
3 | {actor} {sees} jeden punkt . | {actor} {sees} every point .
4 | was ist der tiefste see in {where} ? | what is the deepest lake in {where} ?
2 | der tiefste preis in {where} ist {good} . | the lowest price in {where} is {good} .
4 | wie hoch ist der turm in {town} ? | how tall is the tower in {town} ?
2 | der preis in {where} ist hoch . | the price in {where} is high .
5 | die {people} laufen durch {ground} . | the {people} walk through {ground} .
2 | die leitungen laufen durch {ground} . | the pipes run through {ground} .
4 | der fluss von {goods} ist {good} . | the flow of {goods} is {good} .
2 | dieser fluss in {where} ist {good} . | this river in {where} is {good} .
4 | {actor} {sees} die flüsse von {goods} . | {actor} {sees} the flows of {goods} .
2 | viele flüsse in {where} sind {good} . | many rivers in {where} are {good} .
2 | was ist der längste tunnel in {where} ? | what is the longest tunnel in {where} ?
4 | die fläche ist {now} {good} . | the surface is {now} {good} .
2 | {actor} {sees} diese fläche . | {actor} {sees} this area .
4 | die bevölkerung in {where} {sees} {plan} . | the public in {where} {sees} {plan} .
2 | unsere bevölkerung wächst in {where} . | our population grows in {where} .
3 | die stadt in {where} ist {good} . | the town in {where} is {good} .
2 | jede stadt {sees} {plan} . | every city {sees} {plan} .
3 | welche städte liegen in {where} ? | which towns are in {where} ?
2 | viele städte {back} {plan} . | many cities {back} {plan} .
"""

# German | English | the argument of `answer`.
_QUESTIONS = """
welche staaten grenzen an {state} | which states border {state} | state(next_to_2(stateid('{state}')))
wie viele staaten grenzen an {state} | how many states border {state} | count(state(next_to_2(stateid('{state}'))))
was ist der größte staat neben {state} | what is the largest state next to {state} \
| largest(state(next_to_2(stateid('{state}'))))
was ist die größte stadt in {state} | what is the largest city in {state} | largest(city(loc_2(stateid('{state}'))))
was ist die kleinste stadt in {state} | what is the smallest city in {state} | smallest(city(loc_2(stateid('{state}'))))
welche städte liegen in {state} | which cities are in {state} | city(loc_2(stateid('{state}')))
welche großen städte liegen in {state} | which major cities are in {state} | major(city(loc_2(stateid('{state}'))))
was ist die hauptstadt von {state} | what is the capital of {state} | capital(loc_2(stateid('{state}')))
wie groß ist {state} | how large is {state} | size(stateid('{state}'))
was ist die fläche von {state} | what is the area of {state} | area_1(stateid('{state}'))
was ist die bevölkerung von {state} | what is the population of {state} | population_1(stateid('{state}'))
was ist der höchste punkt in {state} | what is the highest point in {state} | highest(place(loc_2(stateid('{state}'))))
was ist der tiefste punkt in {state} | what is the lowest point in {state} | lowest(place(loc_2(stateid('{state}'))))
wie hoch ist der höchste punkt in {state} | how high is the highest point in {state} \
| elevation_1(highest(place(loc_2(stateid('{state}')))))
welche flüsse laufen durch {state} | which rivers run through {state} | river(traverse_2(stateid('{state}')))
wie viele flüsse laufen durch {state} | how many rivers run through {state} \
| count(river(traverse_2(stateid('{state}'))))
was ist der längste fluss in {state} | what is the longest river in {state} | longest(river(loc_2(stateid('{state}'))))
wie lang ist der {river} | how long is the {river} | len(riverid('{river}'))
welche staaten liegen am {river} | which states lie on the {river} | state(traverse_1(riverid('{river}')))
wie viele menschen leben in {city} | how many people live in {city} | population_1(cityid('{city}', _))
in welchem land liegt {city} | in which state is {city} | state(loc_1(cityid('{city}', _)))
"""

_STEMS = "bel dor fen gal hul kor lum mav nor pel quil ras sul tev vor zan"
_ENDINGS = {"state": "avia ond esia", "city": "wick ford by mouth holm", "river": "ara une", "place": "horn fell moor"}
_ROWS, _COLUMNS = 4, 5  # The states lie on a grid.
_CITIES_PER_STATE, _RIVERS = 4, 14
_GENERAL_PAIRS, _DEV_PAIRS, _TRAIN_QUESTIONS, _TEST_QUESTIONS = 2000, 150, 200, 100


def write_demo_data(folder: Path, seed: int = 1) -> None:
    """Write general{,-dev}.{de,en}, facts.pl, names.tsv and {train,test}.{de,en,funql,answers} into `folder`."""
    rng = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    general, dev = _general_pairs(rng)
    names = _invent_names(rng)
    facts = _invent_facts(rng, names)
    questions = _questions(rng, names, Geobase(read_facts(facts, "facts.pl")))
    parts: dict[str, Sequence[tuple[str, ...]]] = {
        "general": general,
        "general-dev": dev,
        "train": questions[:_TRAIN_QUESTIONS],
        "test": questions[_TRAIN_QUESTIONS:][:_TEST_QUESTIONS],
    }
    for stem, rows in parts.items():
        for suffix, column in zip(("de", "en", "funql", "answers"), zip(*rows, strict=True), strict=False):
            _write(folder / f"{stem}.{suffix}", column)
    _write(folder / "facts.pl", facts)
    listed = (f"{kind.title()}Name\t{name}\t{name}\t{name}" for kind in names for name in names[kind])
    _write(folder / "names.tsv", ["type\tconstant\ten\tde", *listed])


def _general_pairs(rng: random.Random) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    templates = [line.split(" | ") for line in _GENERAL.strip().split("\n")]
    weights = [int(weight) for weight, _, _ in templates]

    def draw() -> tuple[str, str]:
        _, german, english = rng.choices(templates, weights)[0]
        fillers = {slot: rng.choice(_SLOTS[slot].split(", ")).split("=") for slot in re.findall(r"{(\w+)}", german)}
        return (
            german.format_map({slot: filler[0] for slot, filler in fillers.items()}),
            english.format_map({slot: filler[-1] for slot, filler in fillers.items()}),
        )

    dev = dict.fromkeys(draw() for _ in range(_DEV_PAIRS))
    while len(dev) < _DEV_PAIRS:
        dev[draw()] = None
    general: list[tuple[str, str]] = []
    while len(general) < _GENERAL_PAIRS:
        if (pair := draw()) not in dev:
            general.append(pair)
    return general, list(dev)


def _invent_names(rng: random.Random) -> dict[str, list[str]]:
    states = _ROWS * _COLUMNS
    counts = {"state": states, "city": _CITIES_PER_STATE * states, "river": _RIVERS, "place": 2 * states}
    return {
        kind: rng.sample([stem + ending for stem in _STEMS.split() for ending in _ENDINGS[kind].split()], count)
        for kind, count in counts.items()
    }


def _invent_facts(rng: random.Random, names: Mapping[str, Sequence[str]]) -> list[str]:
    states = names["state"]
    cells = {state: divmod(index, _COLUMNS) for index, state in enumerate(states)}
    neighbours = {
        state: [other for other, (y, x) in cells.items() if abs(y - row) + abs(x - column) == 1]
        for state, (row, column) in cells.items()
    }
    facts = ["% Synthetic facts about an invented country."]
    populations, areas = [], rng.sample(range(8_000, 200_000, 100), len(states))
    for index, (state, area) in enumerate(zip(states, areas, strict=True)):
        head = f"'{state}','{state[:5]}'"
        cities = {city: rng.randrange(20_000, 400_000) for city in names["city"][index :: len(states)]}
        populations.append(sum(cities.values()) + rng.randrange(10**5, 10**6))
        high, low = names["place"][index :: len(states)]
        capital, listed = rng.choice(list(cities)), ",".join(map(repr, cities))
        facts.append(f"state({head},'{capital}',{populations[-1]},{area},{index + 1},{listed}).")
        facts.extend(f"city({head},'{city}',{population})." for city, population in cities.items())
        facts.append(f"border({head},{neighbours[state]}).")
        facts.append(f"highlow({head},'{high}',{rng.randrange(900, 4500)},'{low}',{rng.randrange(300)}).")
    for river in names["river"]:
        course = [rng.choice(states)]
        for _ in range(rng.randrange(2, 6)):
            course.append(rng.choice(neighbours[course[-1]]))
        facts.append(f"river('{river}',{rng.randrange(200, 2500)},{list(dict.fromkeys(course))}).")
    return [*facts, f"country('veloria',{sum(populations)},{sum(areas)})."]


def _questions(rng: random.Random, names: Mapping[str, Sequence[str]], facts: Geobase) -> list[tuple[str, ...]]:
    """Distinct questions with their parses and answers, shuffled. An answer of nothing would also reward nonsense."""
    questions: list[tuple[str, ...]] = []
    for template in _QUESTIONS.strip().split("\n"):
        kind = re.findall(r"{(\w+)}", template)[0]
        for name in rng.sample(names[kind], min(len(names[kind]), len(names["state"]))):
            german, english, meaning = template.format_map({kind: name}).split(" | ")
            if (answer := facts.execute(parse := f"answer({meaning})")) not in ("[]", "[0]"):
                questions.append((f"{german} ?", f"{english} ?", parse, answer))
    rng.shuffle(questions)
    return questions


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")
