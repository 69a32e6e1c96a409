"""`smtfb.combine_parsers`."""

import math
import shutil
from typing import cast

from smtfb.decoding.weights import write_weights
from smtfb.errors import InputError
from smtfb.neural.settings import BACKEND, COMBINED, NEURAL_WEIGHT
from smtfb.pipeline.inputs import paths_among, read_examples
from smtfb.pipeline.load import ModelOrPath, load, opened
from smtfb.progress import log
from smtfb.semantic.any_parser import AnyParser
from smtfb.semantic.parser import KIND, Parser
from smtfb.storage.outputs import whole_output
from smtfb.text.lines import StrPath, Text
from smtfb.training.folder import WEIGHTS, Manifest, copy_model


def combine_parsers(
    chart: ModelOrPath,
    neural: ModelOrPath,
    *,
    output: StrPath,
    weight: float | None = None,
    dev_questions: Text | None = None,
    dev_parses: Text | None = None,
    force: bool = False,
) -> AnyParser:
    """Write a parser that ranks the chart parser's best parses by its score plus `weight` times the neural one's.

    With dev pairs, which neither parser was trained on, the weight is fitted to them.
    """
    if (dev_questions is None) != (dev_parses is None) or (weight is not None and dev_parses is not None):
        raise InputError("give --dev-questions with --dev-parses, or --weight, or none of them")
    if weight is not None and not 0 <= weight < math.inf:
        raise InputError(f"--weight must be a number of at least 0, not {weight}")
    first, second = sorted((opened(chart, KIND), opened(neural, KIND)), key=lambda parser: parser.manifest.backend)
    if not isinstance(first, Parser) or second.manifest.backend != BACKEND:
        kinds = (
            f"{first.folder} is a {first.manifest.backend} parser, and {second.folder} a {second.manifest.backend} one"
        )
        raise InputError(f"{kinds}; give a chart parser and a neural one, from `smtfb parser train --backend`")
    from smtfb.neural import combination
    from smtfb.neural.parser import FEATURE, NeuralParser

    network = cast("NeuralParser", second)
    if (first.language.productions, first.language.escapes) != (network.language.productions, network.language.escapes):
        raise InputError(f"{first.folder} and {second.folder} have different grammars; train both with one --language")
    with whole_output(output, force=force, inputs=paths_among(first, second, dev_questions, dev_parses)) as work:
        if dev_questions is not None and dev_parses is not None:
            pairs = [e for e in read_examples(first, dev_questions, [dev_parses], None).examples if e.references]
            lines, golds = [pair.source for pair in pairs], [pair.references[0] for pair in pairs]
            weight = combination.fit_weight(first, network, lines, golds, NEURAL_WEIGHT)
            log.info("on %s dev pairs, the best weight of the neural score is %g", f"{len(pairs):,}", weight)
        work.result.mkdir()
        copy_model(first.folder, work.result / combination.CHART_PART, dict(first.weights.items()))
        shutil.copytree(network.folder, work.result / combination.NEURAL_PART, copy_function=shutil.copyfile)
        weights = {combination.CHART: 1, FEATURE: NEURAL_WEIGHT if weight is None else weight}
        write_weights(weights, work.result / WEIGHTS)
        Manifest(KIND, {"backend": COMBINED}, {"chart": first.digest, BACKEND: network.digest}).save(work.result)
    return cast("AnyParser", load(output))
