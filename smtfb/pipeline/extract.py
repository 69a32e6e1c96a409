"""`smtfb.extract`: a translator's rules as text, for exchange with cdec."""

import json
from dataclasses import replace
from pathlib import Path
from typing import cast

from xopen import xopen

from smtfb._ext.features import FeatureFunctions
from smtfb._ext.grammar_writer import GrammarWriter
from smtfb._ext.lattice import Lattice
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.cdec_input import write_segment
from smtfb.decoding.results import Result, Tally
from smtfb.parallel import ordered_map
from smtfb.pipeline.inputs import paths_among
from smtfb.pipeline.load import ModelOrPath, load_rules, opened
from smtfb.progress import track
from smtfb.spares import Spares
from smtfb.storage.outputs import MANIFEST, whole_output
from smtfb.text.lines import NamedLines, StrPath, Text
from smtfb.training.model import Model, RefusedError
from smtfb.training.rule_settings import LOOSE, RuleSettings
from smtfb.training.translator import KIND, Translator


def extract(
    model: ModelOrPath,
    text: Text,
    output: StrPath,
    *,
    loose: bool | None = None,
    sample_size: int | None = None,
    leave_one_out: bool = False,
    compress: bool = True,
    force: bool = False,
    jobs: int | None = None,
) -> list[str]:
    """Write `grammar.N.gz` for line N, from 0, and return the `<seg>` lines that are also written to `input.sgm`.

    Words are taken as they are, without back-off, because the grammars are for a decoder that has none. An
    over-long line gets an empty grammar, and is an error once all else is written.
    """
    translator = cast("Translator", opened(model if isinstance(model, Model) else load_rules(model), KIND))
    lines = NamedLines.of(text, "input")
    translator.check_sources(lines, lines.name)
    grammars = _Grammars(translator, _settings(translator, loose, sample_size), leave_one_out)
    tally, segments = Tally(lines.name), []
    with whole_output(output, force=force, inputs=paths_among(translator, text)) as work:
        work.result.mkdir()

        def write_grammar(number: int) -> tuple[str, Result]:
            words, result = _read(translator, lines[number])
            name = f"grammar.{number}.gz" if compress else f"grammar.{number}"
            grammars.write(words, number, work.result / name)
            return write_segment(words, str(Path(output).absolute() / name), number), result

        for segment, result in track(ordered_map(write_grammar, range(len(lines)), jobs), "extracting", len(lines)):
            segments.append(segment)
            tally.count(result)
        (work.result / "input.sgm").write_bytes("".join(f"{segment}\n" for segment in segments).encode())
        (work.result / MANIFEST).write_text(json.dumps({"format": "smtfb-grammars", "version": 1}), "utf-8")
    tally.report()
    tally.fail_if_refused()
    return segments


class _Grammars:
    """Threads may share one."""

    def __init__(self, translator: Translator, settings: RuleSettings, leave_one_out: bool) -> None:
        self._vocabulary, self._leave_one_out = translator.decoder.vocabulary, leave_one_out
        self._sources = translator.rule_sources(FeatureFunctions(self._vocabulary, {}, []), settings)
        self._writers = Spares(GrammarWriter)

    def write(self, words: list[str], number: int, path: Path) -> None:
        """The grammar of the input's line `number`."""
        with self._writers.borrow() as writer, xopen(path, "wb", compresslevel=1, threads=0) as stream:
            for rules in self._sources:
                leave_out = rules.pair_of(words, number) if self._leave_one_out else None
                stream.write(writer.format(rules.grammar(Lattice(Vocabulary(self._vocabulary), words), leave_out)))


def _read(translator: Translator, line: str) -> tuple[list[str], Result]:
    """The line's words, and what the run's report counts of it."""
    try:
        words = translator.read(line).words
    except RefusedError as error:
        return [], Result(refusal=str(error))
    return words, Result((), len(words), sum(not translator.spellings.knows(word) for word in words))


def _settings(translator: Translator, loose: bool | None, sample_size: int | None) -> RuleSettings:
    settings = RuleSettings(**translator.manifest.settings["rules"])
    if loose is not None:
        settings = replace(settings, looseness=(settings.looseness or LOOSE) if loose else 0)
    return settings if sample_size is None else replace(settings, sample_size=sample_size)
