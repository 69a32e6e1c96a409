"""A parser's learnt parts, and their place in a model's folder."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from smtfb._ext.chart import Chart
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.fragments import Fragments
from smtfb._ext.guide import Guide
from smtfb._ext.name_tagger import NameTagger
from smtfb._ext.parse_features import add_atoms
from smtfb._ext.parse_search import ParseSearch
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.weights import write_weights
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.analysis import Analyser, Analysis
from smtfb.semantic.parsing.automaton import Automaton
from smtfb.semantic.parsing.confidence import PRIOR
from smtfb.semantic.parsing.fragments import Fragment, Leaf
from smtfb.semantic.parsing.lexicon import Lexicon
from smtfb.semantic.parsing.mentions import Copier
from smtfb.semantic.parsing.names import Gazetteer, Listed, Usage
from smtfb.semantic.parsing.numerals import NOTATIONS
from smtfb.semantic.parsing.rewrites import Rewrite
from smtfb.semantic.parsing.settings import MARGIN, MOST_NODES, WIDTH, ParserSettings
from smtfb.semantic.parsing.tables import load_tables, save_tables
from smtfb.semantic.parsing.words import Reader
from smtfb.storage.arrays import load_arrays, save_arrays
from smtfb.training.folder import WEIGHTS, Manifest

LEAST_GUIDE_WEIGHT = 0.005

_SHAPES = {
    "fragments": [(str, [(str, str, lambda kinds: kinds in range(1 << 30))], bool)],
    "usage": {
        "senses": [(str, str, str, str, lambda count: 0 < count < 1e12)],
        **dict.fromkeys(("inside", "outside"), lambda counts: all(0 <= count < 1e12 for count in counts.values())),
    },
    "listed": [(str, str, str)],
    "stems": [str],
    "content": [lambda share: 0 <= share <= 1],
    "rewrites": [(lambda words: words in range(1, 100), str, bool, str, str, bool, NOTATIONS.__contains__)],
    "calibration": lambda values: len(values) == len(PRIOR) and all(abs(value) < 1e12 for value in values),
}


def compile_rules(automaton: Automaton) -> tuple[Fragments, FeatureFunctions]:
    """They share a vocabulary, which is complete from here on."""
    vocabulary = Vocabulary()
    add_atoms(vocabulary)
    return automaton.compiled(vocabulary), FeatureFunctions(vocabulary, {}, [])


def find_parses(search: ParseSearch, analysis: Analysis, width: int = WIDTH, margin: float | None = None) -> Chart:
    """A wider beam has a wider margin by default, or the parses that it is for would be cut off."""
    margin = margin or MARGIN + 3 * math.log(max(1, width / WIDTH))
    return search.chart(analysis.question, width, margin, most_steps(analysis))


def most_steps(analysis: Analysis) -> int:
    """A node takes one step to open and at most one to close. An empty question has no parse."""
    return 2 * MOST_NODES if analysis.words else 0


@dataclass(frozen=True)
class Parts:
    reader: Reader
    automaton: Automaton
    analyser: Analyser
    functions: FeatureFunctions
    guide: Guide
    calibration: Sequence[float]

    @property
    def language(self) -> Language:
        return self.analyser.copier.language

    def save(self, folder: Path) -> None:
        analyser, copier, lexicon = self.analyser, self.analyser.copier, self.analyser.lexicon
        tables = {
            "fragments": self.automaton.fragments,
            "groups": self.automaton.groups,
            "usage": analyser.gazetteer.usage.to_json(),
            "listed": analyser.gazetteer.listed,
            "stems": lexicon.stems,
            "content": lexicon.content,
            "rewrites": copier.rewrites,
            "cased": analyser.cased,
            "lowercase_names": copier.lowercase_names,
            "calibration": self.calibration,
        }
        save_tables(folder, copier.language, tables)
        save_arrays(folder / "lexicon", {"starts": lexicon.starts, "associations": lexicon.associations})
        save_arrays(folder / "tagger", analyser.tagger.to_arrays())
        save_arrays(folder / "guide", {"weights": self.guide.to_array(LEAST_GUIDE_WEIGHT)})

    @classmethod
    def load(cls, folder: Path, reader: Reader, settings: ParserSettings) -> "Parts":
        language, tables = load_tables(folder, _SHAPES)
        automaton = Automaton(
            language,
            [Fragment(label, tuple(map(Leaf._make, leaves)), closes) for label, leaves, closes in tables["fragments"]],
            tables.get("groups"),
        )
        fragments, functions = compile_rules(automaton)
        gazetteer = Gazetteer(Usage.from_json(tables["usage"]), list(map(Listed._make, tables["listed"])), reader)
        arrays = load_arrays(folder / "lexicon")
        lexicon = Lexicon.from_arrays(arrays, tables["stems"], tables["content"], len(automaton.fragments))
        tagger = NameTagger.from_arrays(**load_arrays(folder / "tagger"))
        guide = Guide.from_array(settings.guide_templates, load_arrays(folder / "guide")["weights"], fragments)
        copier = Copier(language, [Rewrite(*fields) for fields in tables["rewrites"]], tables["lowercase_names"])
        analyser = Analyser(fragments, gazetteer, copier, tagger, lexicon, tables["cased"])
        return cls(reader, automaton, analyser, functions, guide, tables["calibration"])


def save_parser(folder: Path, parts: Parts, weights: Mapping[str, float], manifest: Manifest) -> None:
    parts.save(folder)
    write_weights(weights, folder / WEIGHTS)
    manifest.save(folder)
