"""`smtfb.adapt`, and the adaptation behind `tune --adapt`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from smtfb.errors import InputError
from smtfb.learning.examples import Example
from smtfb.pipeline.inputs import paths_among
from smtfb.pipeline.load import ModelOrPath, opened, opened_like
from smtfb.progress import log
from smtfb.storage.outputs import replacing, whole_output
from smtfb.text.lines import StrPath, Text, read_parallel
from smtfb.training.adaptation import Adaptation, Pair
from smtfb.training.model import Model, RefusedError
from smtfb.training.translator import Translator

FOLDS = 5


def adapt(
    model: ModelOrPath, *, source: Text, target: Text, output: StrPath, force: bool = False, jobs: int | None = None
) -> Translator:
    """Add sentence pairs to a translator as rules and language-model text; write and open the new folder `output`."""
    translator = as_translator(opened(model))
    sources, targets = read_parallel([source, target], ["source", "target"])
    translator.check_sources(sources, sources.name)
    translator.check_outputs(targets, targets.name)
    read_source, read_target = translator.source_form.read, translator.target_form.read
    with whole_output(output, force=force, inputs=paths_among(translator, source, target)) as work:
        pairs = [
            Pair(tuple(read_source(line).words), tuple(read_target(translation).words))
            for line, translation in zip(sources, targets, strict=True)
        ]
        adaptation = Adaptation(translator, pairs, jobs)
        adaptation.write(work.result)
    log.info("the model now holds %s added pairs", f"{len(adaptation.pairs):,}")
    return cast("Translator", opened_like(translator, output))


def as_translator(model: Model[Any]) -> Translator:
    if not isinstance(model, Translator):
        raise InputError(f"{model.folder} is a parser, which cannot be adapted; run `smtfb parser train` on all pairs")
    return model


def adapt_in_folds(
    model: Translator, examples: Sequence[Example], hopes: Mapping[Example, str] | None, work: Path, jobs: int | None
) -> tuple[Translator, dict[Example, Translator]]:
    """The model adapted on the hopes, or else the references; and for each example one that has not seen its source.

    Tuned on what it knows by heart, a model would trust the new rules and n-grams far too much.
    """
    sources = {}
    for example in examples:
        with suppress(RefusedError):
            sources[example] = tuple(model.read(example.source).words)
    pairs = [
        Pair(words, tuple(target.split()))
        for example, words in sources.items()
        for target in _targets(example, hopes)
        if words
    ]
    if len(distinct := list(dict.fromkeys(pair.source for pair in pairs))) < FOLDS:
        kind = "a reference" if hopes is None else "an output that succeeds"
        raise InputError(f"--adapt needs {FOLDS} different sources with {kind}, but there are {len(distinct)}")
    log.info("adapting on %s pairs", f"{len(pairs):,}")
    adaptation = Adaptation(model, pairs, jobs)

    def adapted(name: str, hidden: Sequence[tuple[str, ...]]) -> Translator:
        if not (work / name).exists():
            with replacing(work / name) as draft:
                adaptation.write(draft, frozenset(hidden))
        return cast("Translator", opened_like(model, work / name))

    folds = [adapted(f"fold{fold}", distinct[fold::FOLDS]) for fold in range(FOLDS)]
    stand_ins = {words: folds[number % FOLDS] for number, words in enumerate(distinct)}
    unseen = {example: stand_ins[words] for example, words in sources.items() if words in stand_ins}
    return adapted("adapted", ()), unseen


def _targets(example: Example, hopes: Mapping[Example, str] | None) -> Sequence[str]:
    if hopes is None:
        return example.references
    return [hopes[example]] if example in hopes else []
