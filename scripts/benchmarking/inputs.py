"""The inputs that the timed commands name as `$name`. Each is made when it is first needed, and kept."""

import json
import random
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from string import Template
from threading import RLock
from typing import NamedTuple

from benchmarking.processes import SMTFB, measure, write
from recipe import corpus_file
from smtfb.text.lines import TextFile

SHORT_LINE = 20
"""The most words in a logged source."""
RATED_SOURCES = 200


class Product(NamedTuple):
    """An input that smtfb makes: what the command writes to `$out`, or else prints."""

    command: str
    size: int | None = None
    """Of the command's own inputs, if it does not follow the size that is being timed."""


PRODUCTS = {
    "news": Product(
        "train --source $data/news-fr-en/train.fr.gz --target $data/news-fr-en/train.en.gz --dev-source $fr "
        "--dev-target $en --source-language fr --target-language en --output $out",
        200,
    ),
    "ted": Product(
        "train --source $data/ted-de-en/train.de.gz --target $data/ted-de-en/train.en.gz --tokenized "
        "--source-language de --target-language en --output $out",
        0,
    ),
    "geo_parser": Product(
        "parser train --language geoquery --questions $data/geoquery/train.en --parses $data/geoquery/train.funql "
        "--names $data/geoquery/names.tsv --output $out",
        0,
    ),
    "map_parser": Product("parser train --language nlmaps --questions $map_en --parses $map_mrl --output $out", 1000),
    "neural_parser": Product(
        "parser train --language nlmaps --questions $map_en --parses $map_mrl --backend neural --epochs 2 "
        "--output $out",
        500,
    ),
    "facts": Product("database import $data/geoquery/geobase.pl --output $out", 0),
    "monaco": Product("database import $data/osm/monaco-2026.osm.pbf --output $out", 0),
    "generated": Product("parser generate $monaco --pairs 3000 --output $out", 0),
    "geo_answers": Product("execute $facts --input $geo_funql"),
    "log": Product("log simulate $news --source $short_fr --reference $short_en --policy stochastic --output $out"),
    "news_arpa": Product("lm --input $data/news-fr-en/train.en.gz --tokenized --output $out", 0),
    "segments": Product("extract $news --input $short_fr --output $inputs/$n.grammars --force"),
}


class Inputs:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data.absolute(), folder.absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self._making = RLock()

    def command(self, template: str, size: int, output: Path, program: Sequence[str] = SMTFB) -> list[str]:
        """The arguments that run it as a process."""
        values = self._values(template, size, output)
        return [*program, *(Template(word).substitute(values) for word in shlex.split(template))]

    def call(self, template: str, size: int, output: Path) -> list[str]:
        """The same for Python statements. They may use `smtfb`, and `lines(path)` for a file's lines."""
        values = {name: repr(value) for name, value in self._values(template, size, output).items()}
        opening = "import smtfb\nfrom smtfb.text.lines import TextFile as lines\n"
        return [sys.executable, "-c", opening + Template(template).substitute(values)]

    def sacrebleu(self, template: str, size: int, output: Path) -> list[str]:
        return self.command(template, size, output, (sys.executable, "-m", "sacrebleu"))

    def path(self, name: str, size: int) -> Path:
        if (product := PRODUCTS.get(name)) and product.size is not None:
            path, size = self.folder / name, product.size
        else:
            path = self.folder / f"{size}.{name}"
        with self._making:
            if not path.exists():
                draft = path.with_name(f"draft.{path.name}")
                if product is None:
                    write(draft, islice(TEXTS[name](self, size), size))
                elif "$out" in product.command:
                    measure(self.command(f"{product.command} --force", size, draft))
                else:
                    measure(self.command(product.command, size, draft), draft)
                draft.rename(path)
        return path

    def corpus(self, name: str) -> Iterable[str]:
        return TextFile(corpus_file(self.data / name))

    def _values(self, template: str, size: int, output: Path) -> dict[str, object]:
        given = {"n": size, "out": str(output), "data": str(self.data), "inputs": str(self.folder)}
        return given | {n: str(self.path(n, size)) for n in Template(template).get_identifiers() if n not in given}


def _repeated(name: str) -> Callable[[Inputs, int], Iterable[str]]:
    """A corpus, from its start again if it is too short."""

    def text(inputs: Inputs, _size: int) -> Iterator[str]:
        while True:
            yield from inputs.corpus(name)

    return text


def _short(side: int) -> Callable[[Inputs, int], Iterable[str]]:
    def text(inputs: Inputs, _size: int) -> Iterator[str]:
        pairs = zip(*(inputs.corpus(f"europarl-fr-en/train.{end}") for end in ("fr", "en")), strict=True)
        return (pair[side] for pair in pairs if 0 < len(pair[0].split()) <= SHORT_LINE and pair[1].strip())

    return text


def _long_line(inputs: Inputs, size: int) -> list[str]:
    words = (word for line in inputs.corpus("ted-de-en/test.de") for word in line.split())
    return [" ".join(islice(words, size))]


def _noisy(seed: int) -> Callable[[Inputs, int], Iterable[str]]:
    """Stands for a system's output: the reference with a third of its words replaced, and a phrase moved."""

    def text(inputs: Inputs, size: int) -> Iterator[str]:
        rng = random.Random(seed)
        for line in TextFile(inputs.path("en", size)):
            words = line.split()
            words = [rng.choice(words) if rng.random() < 1 / 3 else word for word in words]
            start = rng.randrange(len(words) + 1)
            yield " ".join(
                words[: start // 2] + words[start : start + 3] + words[start // 2 : start] + words[start + 3 :]
            )

    return text


def _geoquery(ending: str) -> Callable[[Inputs, int], Iterable[str]]:
    """GeoQuery's training set; then, over and over, its questions about a state, asked about another one."""

    def text(inputs: Inputs, _size: int) -> Iterator[str]:
        rng, endings = random.Random(1), ("de", "en", "funql")
        names = [line.split("\t") for line in inputs.corpus("geoquery/names.tsv")]
        states = [(german, english, constant) for kind, constant, english, german in names if kind == "StateName"]
        rows = list(zip(*(inputs.corpus(f"geoquery/train.{end}") for end in endings), strict=True))
        side = endings.index(ending)
        yield from (row[side] for row in rows)
        about = [(row, state) for row in rows for state in states if f"stateid('{state[2]}')" in row[2]]
        for row, state in cycle(pair for pair in about if all(map(str.__contains__, *pair))):
            yield row[side].replace(state[side], rng.choice(states)[side])

    return text


def _popular_log(inputs: Inputs, _size: int) -> Iterator[str]:
    """A few sources, each rated many times."""
    for number, line in enumerate(cycle(TextFile(inputs.path("log", RATED_SOURCES)))):
        yield json.dumps(json.loads(line) | {"id": number})


def _ratings(_inputs: Inputs, size: int) -> Iterator[str]:
    rng = random.Random(1)
    return (json.dumps({"id": number, "reward": rng.random()}) for number in range(size))


def _cities(inputs: Inputs, size: int) -> Iterator[str]:
    """A synthetic fact base: one of GeoQuery's states, with many cities."""
    yield next(line for line in inputs.corpus("geoquery/geobase.pl") if line.startswith("state('alabama'"))
    yield from (f"city('alabama','al','town {number}',{number})." for number in range(size))


def _configuration(inputs: Inputs, _size: int) -> list[str]:
    options = ["formalism=scfg", "add_pass_through_rules=true", "scfg_max_span_limit=15"]
    functions = ["WordPenalty", f"KLanguageModel {inputs.path('news_arpa', 0)}"]
    return ["\n".join([*options, *(f"feature_function={function}" for function in functions)])]


TEXTS: dict[str, Callable[[Inputs, int], Iterable[str]]] = {
    "fr": _repeated("europarl-fr-en/train.fr"),
    "en": _repeated("europarl-fr-en/train.en"),
    "short_fr": _short(0),
    "short_en": _short(1),
    "long_line": _long_line,
    "sentence": lambda inputs, _: _long_line(inputs, 30),
    **{f"output{number}": _noisy(number) for number in range(1, 9)},
    **{f"geo_{ending}": _geoquery(ending) for ending in ("de", "en", "funql")},
    "map_en": _repeated("nlmaps-v2/train.en"),
    "map_mrl": _repeated("nlmaps-v2/train.mrl"),
    "other_mrl": _repeated("nlmaps-v2/test.mrl"),
    "monaco_en": lambda inputs, _: cycle(TextFile(inputs.path("generated", 0) / "questions.en")),
    "monaco_mrl": lambda inputs, _: cycle(TextFile(inputs.path("generated", 0) / "parses.mrl")),
    "popular_log": _popular_log,
    "ratings": _ratings,
    "cities": _cities,
    "cdec_ini": _configuration,
}
"""Each gives lines, of which as many are taken as the size says."""
