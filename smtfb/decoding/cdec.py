"""Runs a cdec user's configuration, grammars, input and weights as they are."""

import codecs
import threading
from collections.abc import Iterator

from smtfb._ext.chart import Chart
from smtfb._ext.grammar import Grammar
from smtfb._ext.grammar_text import GrammarReader
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.cdec_config import CdecConfig
from smtfb.decoding.cdec_input import Segment, read_segment
from smtfb.decoding.decoder import UNLIMITED, Decoder, glue_grammar
from smtfb.decoding.feature_functions import feature_functions
from smtfb.decoding.language_models import read_language_model
from smtfb.decoding.limits import DEFAULT_MAX_LENGTH
from smtfb.decoding.results import Hypothesis, Result, length_refusal
from smtfb.decoding.weights import is_sparse, read_weights, warn_of_unknown
from smtfb.errors import InputError
from smtfb.parallel import ordered_map
from smtfb.progress import log
from smtfb.text.lines import StrPath, Text, TextFile, lines_of, name_of


def read_grammar(path: StrPath, grammar: Grammar) -> Grammar:
    """Add the rules of a UTF-8 text file to a grammar."""
    file, reader = TextFile(path), GrammarReader(grammar)
    for block in file.blocks():
        try:
            block.decode()
            reader.feed(block.removeprefix(codecs.BOM_UTF8))
        except UnicodeDecodeError as error:
            line = reader.line + 1 + block.count(b"\n", 0, error.start)
            raise InputError.at(file.name, line, "not UTF-8 text; save the grammar as UTF-8") from None
        except ValueError as error:
            raise InputError.at(file.name, reader.line, str(error)) from None
    reader.close()
    return grammar


class CdecSystem:
    """The decoder that a cdec.ini describes. Words are taken as they are: nothing backs off."""

    def __init__(self, config: CdecConfig, weights: Text) -> None:
        self.config, self.weights, self._weights_file = config, read_weights(weights), name_of(weights, "weights")
        models = {name: read_language_model(path) for name, path in config.language_models.items()}
        functions = feature_functions(Vocabulary(), models, config.functions)
        vocabulary = Vocabulary(functions.vocabulary)
        grammars = [
            read_grammar(path, Grammar(functions, vocabulary, config.scfg_max_span_limit)) for path in config.grammars
        ]
        if config.scfg_extra_glue_grammar:
            grammars.append(read_grammar(config.scfg_extra_glue_grammar, Grammar(functions, vocabulary, anchored=True)))
        if not config.scfg_no_hiero_glue_grammar:
            grammars.append(glue_grammar(functions, vocabulary, config.goal, config.scfg_default_nt))
        self.decoder = Decoder(
            functions,
            vocabulary,
            grammars,
            goal=config.goal,
            pass_through=config.scfg_default_nt if config.add_pass_through_rules else None,
            pop_limit=UNLIMITED if config.intersection_strategy == "full" else config.cubepruning_pop_limit,
        )
        self._unused_weights = {name for name in self.weights if name not in vocabulary and not is_sparse(name)}
        """Those that no grammar or input so far has named."""
        self._feature_names = {*functions.names, "PassThrough"}.union(*map(Grammar.first_feature_names, grammars))
        """Enough of the features seen so far to suggest a spelling from."""
        self._lock = threading.Lock()

    def parse(self, segment: Segment) -> Chart:
        lattice = self.decoder.lattice(segment.source)
        grammars = [
            read_grammar(path, Grammar(self.decoder.functions, lattice.vocabulary, self.config.scfg_max_span_limit))
            for path in segment.grammars
        ]
        chart = self.decoder.parse(lattice, grammars)
        with self._lock:
            self._unused_weights -= {name for name in self._unused_weights if name in chart.vocabulary}
            if self._unused_weights and len(self._feature_names) < 1000:
                self._feature_names.update(*map(Grammar.first_feature_names, grammars))
        return chart if segment.target is None else self.decoder.restrict(chart, segment.target)

    def decode(
        self,
        text: Text,
        k: int = 1,
        *,
        distinct: bool = True,
        max_length: int = DEFAULT_MAX_LENGTH,
        jobs: int | None = None,
    ) -> Iterator[tuple[int | str, Result]]:
        """For each line its id, from its tag or else its number from 0, and its result."""

        def decode_line(numbered: tuple[int, str]) -> tuple[int | str, Result]:
            try:
                segment = read_segment(numbered[1])
            except ValueError as error:
                raise InputError.at(name_of(text), numbered[0] + 1, str(error)) from None
            return segment.identifier or numbered[0], self._result(segment, k, distinct, max_length)

        for line, (identifier, result) in enumerate(ordered_map(decode_line, enumerate(lines_of(text)), jobs), 1):
            if result.words and not result.hypotheses:
                log.warning("%s, line %d: no parse, so its output is empty", name_of(text), line)
            yield identifier, result
        warn_of_unknown(sorted(self._unused_weights), sorted(self._feature_names), self._weights_file)

    def _result(self, segment: Segment, k: int, distinct: bool, max_length: int) -> Result:
        if refusal := length_refusal(max(len(segment.source), len(segment.target or ())), max_length):
            return Result(refusal=refusal)
        try:
            derivations = self.decoder.kbest(self.parse(segment), self.weights, k, distinct=distinct)
        except OverflowError as error:
            return Result(refusal=f"{error}; lower the pop limit or the span limit")
        scored = zip(derivations.outputs(), derivations.scores, strict=True)
        hypotheses = [Hypothesis(output, score, derivations, index) for index, (output, score) in enumerate(scored)]
        unknown = len(derivations.copied(0)) if hypotheses else 0
        return Result(hypotheses, len(segment.source), unknown)
