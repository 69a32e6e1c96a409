"""`smtfb.train`."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import cast

from smtfb.decoding.language_models import MAX_LANGUAGE_MODELS
from smtfb.errors import InputError
from smtfb.learning.settings import TuneSettings
from smtfb.learning.tuning import Tuning, with_features
from smtfb.parallel import Workers
from smtfb.pipeline.inputs import Texts, each_text, paths_among, read_examples
from smtfb.pipeline.load import load
from smtfb.pipeline.tune import describe_run, write_tuned
from smtfb.storage.outputs import check_output, digest, whole_output
from smtfb.text.form import check_training_form
from smtfb.text.lines import NamedLines, StrPath, Text, read_parallel
from smtfb.training.build import BuildSettings, TrainingText, build_translator
from smtfb.training.kneser_ney import check_order
from smtfb.training.limits import DEFAULT_MAX_LENGTH, DEFAULT_SYMMETRIZATION
from smtfb.training.rule_settings import RuleSettings
from smtfb.training.translator import Translator

DEFAULT_ORDER = 4


def train(
    source: Texts,
    target: Texts,
    output: StrPath,
    *,
    dev_source: Text | None = None,
    dev_target: Texts | None = None,
    tokenized: bool = False,
    source_language: str | None = None,
    target_language: str | None = None,
    alignment: Text | None = None,
    symmetrization: str = DEFAULT_SYMMETRIZATION,
    lm: StrPath | Sequence[StrPath] = (),
    order: int | None = None,
    rules: RuleSettings | None = None,
    max_length: int = DEFAULT_MAX_LENGTH,
    features: str = "dense",
    epochs: int = 8,
    seed: int = 1,
    force: bool = False,
    jobs: int | None = None,
) -> Translator:
    """Train a translator on parallel text, write it to the new folder `output`, and open it.

    A language model of `order` is estimated from the target side, unless `lm` gives files and `order` is not set.
    With a dev set the weights are tuned on it by MIRA. The same call resumes a run that was interrupted.
    """
    files = [lm] if isinstance(lm, str | os.PathLike) else list(lm)
    order = DEFAULT_ORDER if order is None and not files else order
    if order is not None:
        check_order(order)
    if len(files) >= MAX_LANGUAGE_MODELS:
        raise InputError(f"give at most {MAX_LANGUAGE_MODELS - 1} language models")
    settings = BuildSettings(
        tokenized, source_language, target_language, max_length, symmetrization, order, rules or RuleSettings()
    )
    tuning = TuneSettings("mira", features=features, epochs=epochs, patience=3, held_out=0, seed=seed)
    sources, targets, dev_targets = each_text(source), each_text(target), each_text(dev_target)
    inputs = list(paths_among(*sources, *targets, dev_source, *dev_targets, alignment, *files))
    check_output(output, force=force, inputs=inputs)
    if (dev_source is None) != (not dev_targets):
        raise InputError("give both --dev-source and --dev-target, or neither")
    dev = [] if dev_source is None else _read([dev_source, *dev_targets], "dev ", tokenized)
    text, digests = _training_text(sources, targets, alignment, files, tokenized)
    key = {**asdict(settings), **asdict(tuning), **digests, "dev set": [digest(lines) for lines in dev]}
    with whole_output(output, force=force, inputs=inputs, key=key) as work:
        untuned = work.checkpoints / "untuned"
        build_translator(untuned, text, settings, digests, jobs)
        del text  # Tuning can use its memory.
        if dev:
            model = with_features(cast("Translator", load(untuned)), tuning)
            data = read_examples(model, dev[0], dev[1:], None)
            tuner = Tuning(model, tuning, None, Workers(jobs))
            weights, history = tuner.run(data, None, work.checkpoints, must_update=False)
            write_tuned(model, weights, history, describe_run(model, tuning, data, None), work.result)
        else:
            untuned.rename(work.result)
    return cast("Translator", load(output))


def _training_text(
    sources: Sequence[Text], targets: Sequence[Text], alignment: Text | None, files: Sequence[StrPath], tokenized: bool
) -> tuple[TrainingText, dict[str, str]]:
    """The corpora joined into one, and a digest of each part."""
    if not sources or len(sources) != len(targets):
        raise InputError(f"there are {len(sources)} --source and {len(targets)} --target texts; give them in pairs")
    corpora = [_read(pair, "", tokenized) for pair in zip(sources, targets, strict=True)]
    source, target = (list(chain.from_iterable(side)) for side in zip(*corpora, strict=True))
    links = None if alignment is None else NamedLines.of(alignment, "alignment")
    digests = {"source": digest(source), "target": digest(target)}
    digests |= {f"lm {number}": _file_digest(path) for number, path in enumerate(files, 1)}
    digests |= {} if links is None else {"alignment": digest(links)}
    return TrainingText(source, target, links, files), digests


def _file_digest(path: StrPath) -> str:
    if not Path(path).is_file():
        raise InputError(f"cannot read {path}: --lm needs a file that exists, not a pipe")
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read(texts: Sequence[Text], role: str, tokenized: bool) -> list[NamedLines]:
    contents = read_parallel(texts, [f"{role}source", *[f"{role}target"] * (len(texts) - 1)])
    for lines in contents:
        if not any(map(str.strip, lines)):
            raise InputError(f"{lines.name} is empty")
        check_training_form(lines, lines.name, tokenized)
    return contents
