"""From parallel text to the folder of an untuned translator. Each part is a checkpoint."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.language_models import store_language_model
from smtfb.decoding.weights import write_weights
from smtfb.errors import InputError
from smtfb.progress import log
from smtfb.storage.arrays import load_arrays, save_arrays
from smtfb.storage.outputs import replacing
from smtfb.storage.vocabulary import save_vocabulary
from smtfb.text.corpus import Corpus
from smtfb.text.form import Form
from smtfb.text.lines import StrPath, Text
from smtfb.text.spelling import Spellings
from smtfb.training.alignment import align
from smtfb.training.folder import WEIGHTS, Manifest
from smtfb.training.index import build_index
from smtfb.training.kneser_ney import estimate
from smtfb.training.limits import DEFAULT_MAX_LENGTH, DEFAULT_SYMMETRIZATION
from smtfb.training.links import read_alignment, unusable_pairs
from smtfb.training.rule_settings import RuleSettings
from smtfb.training.translator import COMPOUND, KIND, language_model_name

LANGUAGE_MODEL_WEIGHT = 0.25
"""Shared out among the language models."""
STARTING_WEIGHTS = {
    "EgivenFCoherent": -0.25,
    "SampleCountF": -0.11,
    "CountEF": 0.1,
    "MaxLexFgivenE": -0.13,
    "MaxLexEgivenF": -0.04,
    "IsSingletonF": -0.1,
    "IsSingletonFE": -0.3,
    "WordPenalty": -0.47,
    "Glue": 0.04,
    "PassThrough": -0.4,
    COMPOUND: 0.05,
}
"""Between what MIRA finds on image captions and on parliamentary speech and talks."""


@dataclass(frozen=True)
class BuildSettings:
    tokenized: bool = False
    source_language: str | None = None
    target_language: str | None = None
    max_length: int = DEFAULT_MAX_LENGTH
    symmetrization: str = DEFAULT_SYMMETRIZATION
    order: int | None = 4
    """Of the language model that is estimated from the target side; None for no such model."""
    rules: RuleSettings = field(default_factory=RuleSettings)


@dataclass(frozen=True)
class TrainingText:
    sources: Sequence[str]
    targets: Sequence[str]
    alignment: Text | None
    language_models: Sequence[StrPath]


def build_translator(
    folder: Path, text: TrainingText, settings: BuildSettings, digests: dict[str, str], jobs: int | None
) -> None:
    """Fill `folder`, keeping the parts that an interrupted run has left in it."""
    vocabulary = Vocabulary()
    source_form, source = _encoded(text.sources, settings.source_language, settings.tokenized, vocabulary)
    target_form, target = _encoded(text.targets, settings.target_language, settings.tokenized, vocabulary)
    skip = unusable_pairs(source, target, settings.max_length)
    if skip.all():
        raise InputError("the training text has no usable pair: each is empty or longer than --max-length")
    given = None if text.alignment is None else read_alignment(text.alignment, source, target, skip)
    source, target = source.blanked(skip), target.blanked(skip)
    log.info("training on %s pairs, %s source words", f"{(~skip).sum():,}", f"{len(source.words):,}")

    def part(name: str, write: Callable[[Path], None], step: str | None = None) -> None:
        if not (folder / name).exists():
            folder.mkdir(exist_ok=True)
            started = time.perf_counter()
            with replacing(folder / name) as draft:
                write(draft)
            if step:
                log.info("%s: %.1f s", step, time.perf_counter() - started)

    def index(draft: Path) -> None:
        links = align(source, target, symmetrization=settings.symmetrization, jobs=jobs) if given is None else given
        save_arrays(draft, build_index(source, target, links))

    own = settings.order is not None
    for number, path in enumerate(text.language_models, 1 + own):
        part(f"lm{number}", lambda draft, path=path: store_language_model(path, draft), f"read {path}")  # type: ignore[misc]
    if order := settings.order:
        part("lm1", lambda draft: store_language_model(estimate(target, order), draft), "estimated the language model")
    part("index", index, "aligned and indexed the corpus" if given is None else "indexed the corpus")
    part("spellings", lambda draft: _spellings(vocabulary, folder).save(draft))
    part("vocabulary", lambda draft: save_vocabulary(vocabulary, draft))
    part("source", source_form.save)
    part("target", target_form.save)
    count = own + len(text.language_models)
    write_weights(_starting_weights(map(language_model_name, range(count))), folder / WEIGHTS)
    Manifest(KIND, {**asdict(settings), "language_models": count}, digests).save(folder)


def _encoded(
    lines: Sequence[str], language: str | None, tokenized: bool, vocabulary: Vocabulary
) -> tuple[Form, Corpus]:
    form, sentences = Form.learn(lines, tokenized=tokenized, language=language)
    return form, Corpus.encode(sentences, vocabulary)


def _spellings(vocabulary: Vocabulary, folder: Path) -> Spellings:
    return Spellings.learn(vocabulary, np.diff(load_arrays(folder / "index")["word_starts"]))


def _starting_weights(language_models: Iterable[str]) -> dict[str, float]:
    names = list(language_models)
    weights = dict(STARTING_WEIGHTS)
    for name in names:
        weights[name] = LANGUAGE_MODEL_WEIGHT / len(names)
        weights[f"{name}_OOV"] = -0.35 / len(names)
    return weights
