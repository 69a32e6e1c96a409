"""A translation model: rules extracted on demand, language models, and the forms of its two languages."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from smtfb._ext.derivations import Derivations
from smtfb._ext.features import FeatureFunctions
from smtfb._ext.grammar import Grammar
from smtfb._ext.lattice import Lattice
from smtfb._ext.sparse_features import TEMPLATES
from smtfb.decoding.decoder import Arc, Decoder, Positions, glue_grammar
from smtfb.decoding.feature_functions import CustomFunction, feature_functions
from smtfb.decoding.language_models import load_language_model
from smtfb.decoding.limits import DEFAULT_POP_LIMIT
from smtfb.storage.arrays import load_arrays
from smtfb.storage.vocabulary import load_vocabulary
from smtfb.text.form import Form, Sentence
from smtfb.text.spelling import Spellings
from smtfb.training.chart_model import ChartModel, Prepared
from smtfb.training.rule_settings import RuleSettings
from smtfb.training.rules import NAMES, RuleSource

KIND = "translator"
COMPOUND = "CompoundPart"
"""Counts the parts of unknown words that were split."""
ADAPTED = "adapted"
"""The part that indexes the pairs that `adapt` has added."""


class Input(NamedTuple):
    sentence: Sentence
    tokens: Sequence[int]
    """For each position of the lattice, the token that it belongs to."""


class Translator(ChartModel[Input]):
    def _open(self) -> None:
        folder, settings = self.folder, self.manifest.settings
        vocabulary = load_vocabulary(folder / "vocabulary")
        self.spellings = Spellings.load(folder / "spellings", vocabulary)
        self.source_form, self.target_form = Form.load(folder / "source"), Form.load(folder / "target")
        if self.options.raw:
            self.source_form, self.target_form = self.source_form.for_raw_input(), self.target_form.for_raw_input()
        for name in NAMES:
            vocabulary.add(name)
        numbers = range(0 if self.options.rules_only else settings["language_models"])
        models = {language_model_name(number): load_language_model(folder / f"lm{number + 1}") for number in numbers}
        wanted = ["WordPenalty", *(TEMPLATES if self.sparse else ()), *self.custom_functions]
        functions = feature_functions(vocabulary, models, wanted)
        glue = glue_grammar(functions, vocabulary)
        self.decoder = Decoder(functions, vocabulary, [glue], pop_limit=self.options.pop_limit or DEFAULT_POP_LIMIT)
        self.rules, *self._added_rules = self.rule_sources(functions, RuleSettings(**settings["rules"]))

    def rule_sources(self, functions: FeatureFunctions, settings: RuleSettings) -> list[RuleSource]:
        parts = ["index", ADAPTED] if self.manifest.settings.get(ADAPTED) else ["index"]
        return [RuleSource(load_arrays(self.folder / p), functions, settings, marked=p == ADAPTED) for p in parts]

    def with_functions(self, names: Sequence[str]) -> Self:
        """The same model, also computing these custom feature functions. Their new features have the weight 0."""
        added = {feature: 0.0 for name in names for feature in CustomFunction(name).features.values()}
        return self.with_options(weights=added | dict(self.weights.items()))

    @property
    def dense_features(self) -> Sequence[str]:
        features = (self.rules, *self._added_rules)[-1].features
        return (*features, *self.decoder.functions.names, "Glue", "PassThrough", COMPOUND)

    def read(self, line: str) -> Sentence:
        sentence = self.source_form.read(line)
        self._check_length(len(sentence.words))
        return sentence

    def prepare(self, line: str, training_pair: int | None = None) -> Prepared[Input]:
        sentence = self.read(line)
        positions, tokens, unknown = self._positions(sentence)
        lattice = self.decoder.lattice(positions)
        chart = self.decoder.parse(lattice, self.grammars(lattice, sentence, training_pair))
        return Prepared(Input(sentence, tokens), chart, len(sentence.words), unknown)

    def _positions(self, sentence: Sentence) -> tuple[Positions, list[int], int]:
        """With the token of each, and the number of unknown words."""
        positions: list[str | list[Arc]] = []
        tokens: list[int] = []
        unknown = 0
        for token, word in enumerate(sentence.words):
            if self.spellings.knows(word):
                positions.append(word)
            elif respelt := self.spellings.respell(word):
                as_written = [Arc(word, 1, None, {})] if self._was_added(word) else []
                positions.append([Arc(respelt, 1, word, {}), *as_written])
            else:
                unknown += not self._was_added(word)
                positions += self._copied_or_split(word)
            tokens += [token] * (len(positions) - len(tokens))
        return positions, tokens, unknown

    def grammars(self, lattice: Lattice, sentence: Sentence, training_pair: int | None) -> list[Grammar]:
        return [
            rules.grammar(lattice, None if training_pair is None else rules.pair_of(sentence.words, training_pair))
            for rules in (self.rules, *self._added_rules)
        ]

    def _was_added(self, word: str) -> bool:
        """Whether `adapt` has brought the word in."""
        return any(rules.knows(word) for rules in self._added_rules)

    def _copied_or_split(self, word: str) -> list[list[Arc]]:
        """Copying stays open beside a split, because many names are made of ordinary words."""
        if not (parts := self.spellings.split(word)):
            return [[Arc(word, 1, word, {})]]
        positions = [[Arc(part, 1, None, {COMPOUND: 1.0})] for part in parts]
        positions[0].append(Arc(word, len(parts), word, {}))
        return positions

    def write(self, prepared: Prepared[Input], derivations: Derivations, index: int) -> str:
        return self._written(prepared.source, derivations, index)

    def write_stored(self, line: str, derivations: Derivations, index: int) -> str:
        """As `write`, for derivations from the line's stored forest."""
        sentence = self.read(line)
        return self._written(Input(sentence, self._positions(sentence)[1]), derivations, index)

    def _written(self, source: Input, derivations: Derivations, index: int) -> str:
        if not self.target_form.tokenizer:
            return derivations.output(index)
        sentence, tokens = source
        copied = {place: sentence.spellings[tokens[start]] for place, start in derivations.copied(index).items()}
        return self.target_form.write(derivations.output(index).split(), sentence, copied)

    def read_output(self, text: str) -> str:
        return " ".join(self.target_form.read(text).words)

    def check_sources(self, lines: Sequence[str], name: str) -> None:
        self.source_form.check(lines, name)

    def check_outputs(self, lines: Sequence[str], name: str) -> None:
        self.target_form.check(lines, name)


def language_model_name(number: int) -> str:
    """Of the feature of language model `number`, counted from 0."""
    return "LanguageModel" + (str(number + 1) if number else "")
