"""The systems of Lawrence (2018), section 7.3: trained on Europarl, and put to work on TED talks or on news."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import smtfb
from recipe import lines, made
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.language_models import store_language_model
from smtfb.storage.outputs import digest, replacing
from smtfb.text.corpus import Corpus
from smtfb.training.folder import copy_model
from smtfb.training.kneser_ney import estimate

FOLDS = 5
GENERAL_DEV = 1000
FIRST_SHARE = 0.1
"""Of the language models' weight, which the in-domain one has before tuning."""
CORPORA = {"ted": ("europarl-de-en", "ted-de-en", "de"), "news": ("europarl-fr-en", "news-fr-en", "fr")}


@dataclass(frozen=True)
class Task:
    domain: str
    in_domain_lm: bool
    data: Path
    work: Path
    jobs: int | None

    @property
    def name(self) -> str:
        return f"{self.domain}{'+lm' if self.in_domain_lm else ''}"

    @property
    def folder(self) -> Path:
        (folder := self.work / self.name).mkdir(parents=True, exist_ok=True)
        return folder

    def texts(self, part: str, *, general: bool = False) -> tuple[list[str], list[str]]:
        europarl, own, language = CORPORA[self.domain]
        corpus = self.data / (europarl if general else own)
        return lines(corpus / f"{part}.{language}"), lines(corpus / f"{part}.en")

    @cached_property
    def baseline(self) -> Path:
        """Tuned on Europarl's dev set, also if it has the in-domain language model."""
        source, target = (side[:GENERAL_DEV] for side in self.texts("dev", general=True))
        output = self.folder / "baseline"
        if self.in_domain_lm:
            untuned = made(self.folder / "untuned", self._add_language_model, self.texts("train")[1], None)
            return self._tuned(untuned, source, target, output, epochs=7, patience=4)
        languages = {"source_language": CORPORA[self.domain][2], "target_language": "en"}
        settings = {"dev_source": source, "dev_target": target, "tokenized": self.domain == "ted", "jobs": self.jobs}
        return made(
            output, lambda output: smtfb.train(*self.texts("train", general=True), output, **settings, **languages)
        )

    @cached_property
    def oracle(self) -> Path:
        return self._tuned(self.baseline, *self.texts("dev"), self.folder / "oracle", epochs=4)

    def loggers(self) -> list[tuple[str, Path, range]]:
        """Each system's name, its model and the lines that it logs. It has not seen their references."""
        count = len(self.texts("train")[1])
        if not self.in_domain_lm:
            return [("baseline", self.baseline, range(count))]
        folds = {f"fold{fold}": range(fold * count // FOLDS, (fold + 1) * count // FOLDS) for fold in range(FOLDS)}
        return [(name, self.blind_to(own, name), own) for name, own in folds.items()]

    def blind_to(self, numbers: Collection[int], name: str) -> Path:
        """The baseline, with an in-domain language model that has not seen the references of these lines."""

        def make(output: Path) -> None:
            targets, baseline = self.texts("train")[1], smtfb.load(self.baseline)
            hidden = {targets[number] for number in numbers}
            others = [line for line in targets if line not in hidden]
            self._add_language_model(others, dict(baseline.weights.items()), output)

        return made(self.folder / name, make)

    def _tuned(self, model: Path, source: list[str], target: list[str], output: Path, **settings: Any) -> Path:
        settings |= {"algo": "mira", "held_out": 0, "jobs": self.jobs}
        return made(output, smtfb.tune, model, source=source, reference=target, **settings)

    def _add_language_model(self, text: list[str], weights: dict[str, float] | None, output: Path) -> None:
        """To the baseline that has none."""
        plain: Any = smtfb.load(replace(self, in_domain_lm=False).baseline)
        if weights is None:
            weights = dict(plain.weights.items())
            for ending in "", "_OOV":
                weights[f"LanguageModel2{ending}"] = FIRST_SHARE * weights[f"LanguageModel{ending}"]
                weights[f"LanguageModel{ending}"] *= 1 - FIRST_SHARE
        corpus = Corpus.encode((plain.read_output(line).split() for line in text), Vocabulary())
        settings, inputs = (
            {**plain.manifest.settings, "language_models": 2},
            {**plain.manifest.inputs, "lm 2": digest(text)},
        )
        with replacing(output) as draft:
            copy_model(plain.folder, draft, weights)
            store_language_model(estimate(corpus, 4), draft / "lm2")
            replace(plain.manifest, settings=settings, inputs=inputs).save(draft)
