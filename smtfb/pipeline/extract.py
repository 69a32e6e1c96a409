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
from smtfb.pipeline.load import ModelOrPath, opened
from smtfb.progress import track
from smtfb.spares import Spares
from smtfb.storage.outputs import MANIFEST, whole_output
from smtfb.text.lines import NamedLines, StrPath, Text
from smtfb.training.model import RefusedError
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
    translator = cast("Translator", opened(model, KIND))
    lines = NamedLines.of(text, "input")
    translator.check_sources(lines, lines.name)
    vocabulary = translator.decoder.vocabulary
    functions = FeatureFunctions(vocabulary, {}, [])
    sources = translator.rule_sources(functions, _settings(translator, loose, sample_size))
    tally, segments, writers = Tally(lines.name), [], Spares(GrammarWriter)
    with whole_output(output, force=force, inputs=paths_among(translator, text)) as work:
        work.result.mkdir()

        def write_grammar(number: int) -> tuple[str, Result]:
            try:
                words = translator.read(lines[number]).words
                result = Result((), len(words), sum(not translator.spellings.knows(word) for word in words))
            except RefusedError as error:
                words, result = [], Result(refusal=str(error))
            name = f"grammar.{number}.gz" if compress else f"grammar.{number}"
            with writers.borrow() as writer:
                with xopen(work.result / name, "wb", compresslevel=1, threads=0) as stream:
                    for rules in sources:
                        leave_out = rules.pair_of(words, number) if leave_one_out else None
                        grammar = rules.grammar(Lattice(Vocabulary(vocabulary), words), leave_out)
                        stream.write(writer.format(grammar))
            return write_segment(words, str(Path(output).absolute() / name), number), result

        for segment, result in track(ordered_map(write_grammar, range(len(lines)), jobs), "extracting", len(lines)):
            segments.append(segment)
            tally.count(result)
        (work.result / "input.sgm").write_bytes("".join(f"{segment}\n" for segment in segments).encode())
        (work.result / MANIFEST).write_text(json.dumps({"format": "smtfb-grammars", "version": 1}), "utf-8")
    tally.report()
    tally.fail_if_refused()
    return segments


def _settings(translator: Translator, loose: bool | None, sample_size: int | None) -> RuleSettings:
    settings = RuleSettings(**translator.manifest.settings["rules"])
    if loose is not None:
        settings = replace(settings, looseness=(settings.looseness or LOOSE) if loose else 0)
    return settings if sample_size is None else replace(settings, sample_size=sample_size)
