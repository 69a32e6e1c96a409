"""smtfb's side of the benchmark, run in a process of its own: `python -m benchmarking.in_process JOB FOLDER ...`.

Each job prints one JSON value. Loading is left out of the times, as it is for the peers.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import smtfb
from benchmarking.processes import peak_so_far
from smtfb._ext.grammar import Grammar
from smtfb._ext.kbest import kbest
from smtfb._ext.pruning import prune
from smtfb._ext.weights import Weights
from smtfb.decoding.cdec import CdecSystem, read_grammar
from smtfb.decoding.cdec_config import CdecConfig
from smtfb.decoding.cdec_input import read_segment
from smtfb.decoding.decoder import Decoder
from smtfb.decoding.limits import DEFAULT_POP_LIMIT
from smtfb.decoding.results import Hypothesis, kbest_lines
from smtfb.decoding.stored_forests import StoredForests, write_forests
from smtfb.parallel import ordered_map
from smtfb.text.lines import TextFile

STORED_EDGES = 2000


class Loaded:
    """The language model and each sentence's text grammar, in memory."""

    def __init__(self, folder: Path, segments: str = "test.sgm") -> None:
        config = CdecConfig.read(folder / "smtfb.ini")
        system = CdecSystem(config, folder / "weights")
        self.decoder, self.weights, self.inputs = system.decoder, system.weights, []
        for segment in map(read_segment, TextFile(folder / segments)):
            lattice = self.decoder.lattice(segment.source)
            grammar = Grammar(self.decoder.functions, lattice.vocabulary, config.scfg_max_span_limit)
            self.inputs.append((lattice, read_grammar(segment.grammars[0], grammar)))

    def decode(self, pop_limit: int, k: int = 1, jobs: int = 1) -> Iterator[list[Hypothesis]]:
        """Parsing, search and the outputs' text, with a new decoder so that nothing is remembered."""
        decoder = Decoder(self.decoder.functions, self.decoder.vocabulary, self.decoder.grammars, pop_limit=pop_limit)

        def hypotheses(number: int) -> list[Hypothesis]:
            lattice, grammar = self.inputs[number]
            found = decoder.kbest(decoder.parse(lattice, [grammar]), self.weights, k)
            return [
                Hypothesis(*pair, found, i) for i, pair in enumerate(zip(found.outputs(), found.scores, strict=True))
            ]

        return ordered_map(hypotheses, range(len(self.inputs)), jobs)


def search(folder: Path, *pop_limits: str) -> object:
    loaded, points = Loaded(folder), []
    for limit in map(int, pop_limits):
        start = time.process_time()
        best = [(found[0].score, found[0].output) for found in loaded.decode(limit)]
        seconds, peak = time.process_time() - start, peak_so_far()
        points.append((limit, seconds, fmean(score for score, _ in best), peak, [output for _, output in best]))
    return points


def lists(folder: Path, k: str, segments: str) -> object:
    """Distinct k-best lists with their features, as text in `smtfb.kbest`."""
    loaded = Loaded(folder, segments)
    start = time.process_time()
    with (folder / "smtfb.kbest").open("w", encoding="utf-8") as file:
        for number, found in enumerate(loaded.decode(DEFAULT_POP_LIMIT, int(k))):
            print("\n".join(kbest_lines(number, found)), file=file)
    return time.process_time() - start


def threads(folder: Path) -> object:
    """The best wall time of five on one thread and on two, and whether all outputs and scores were the same."""
    loaded, seconds, results = Loaded(folder), {1: [], 2: []}, set()
    for jobs in [1, 2] * 5:
        start = time.perf_counter()
        results.add(tuple((found[0].output, found[0].score) for found in loaded.decode(DEFAULT_POP_LIMIT, jobs=jobs)))
        seconds[jobs].append(time.perf_counter() - start)
    return min(seconds[1]), min(seconds[2]), len(results) == 1


def stored(folder: Path) -> object:
    """Seconds to decode with extraction, to search charts, and to score stored forests, under changed weights."""
    model, lines = smtfb.load(folder / "model"), list(TextFile(folder / "test.de"))
    decoder, path = model.decoder, folder / "forests"
    weights = Weights({name: value * (1.1 if i % 2 else 0.9) for i, (name, value) in enumerate(model.weights.items())})
    start = time.process_time()
    charts = [model.prepare(line).chart for line in lines]
    prepared = time.process_time()
    decoded = [decoder.kbest(chart, weights).output(0) for chart in charts]
    searched = time.process_time()
    forests = (prune(decoder.forest(chart, model.weights, 0), model.weights, STORED_EDGES) for chart in charts)
    write_forests(forests, decoder.vocabulary, path)
    written = time.process_time()
    again = [kbest(forest, weights, 1).output(0) for forest in StoredForests(path, decoder.vocabulary)]
    seconds = time.process_time() - written
    same = fmean(a == b for a, b in zip(decoded, again, strict=True))
    return searched - start, searched - prepared, seconds, same, path.stat().st_size / len(lines)


def api(folder: Path, how: str) -> object:
    """What `smtfb translate --jobs 1` does, for the whole process to be timed."""
    model, lines = smtfb.load(folder / "model"), list(TextFile(folder / "test.de"))
    return model.translate(lines, jobs=1) if how == "batch" else [model.translate(line) for line in lines]


if __name__ == "__main__":
    job = {job.__name__: job for job in (search, lists, threads, stored, api)}[sys.argv[1]]
    print(json.dumps(job(Path(sys.argv[2]), *sys.argv[3:])))
