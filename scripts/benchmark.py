"""Runs cdec and Moses2 beside smtfb on one model, one thread each, and prints the ratios. Needs Linux and matplotlib.

Times are processor seconds unless a line says otherwise.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from benchmarking.peers import Point, cdec_search, moses_search
from benchmarking.plot import plot
from benchmarking.processes import SMTFB, Cost, measure, write
from benchmarking.shared_model import SharedModel
from smtfb.decoding.limits import DEFAULT_POP_LIMIT
from smtfb.metrics.bleu import bleu_statistics, corpus_bleu, sentence_bleu
from smtfb.text.lines import TextFile

CORPORA = {"multi30k": 1000, "europarl-de-en": 300}
"""With the number of test sentences."""
PEER_POP_LIMITS = (30, 200, 1000)
POP_LIMITS = (10, 20, 30, 40, 50, 70, 100, 140, 200, 300, 450, 700, 1000, 1500, 2200, 3300, 5000)
LIST_SENTENCES = {100: 1 / 2, 1000: 1 / 5}
"""The share of the test sentences for each size of k-best list."""


@dataclass
class Comparison:
    model: SharedModel
    cdec: Path
    moses: Path
    cdec_pop_limits: Sequence[int]
    curves: dict[str, list[Point]] = field(default_factory=dict)

    def ours(self, job: str, *arguments: object) -> tuple[Any, Cost]:
        command = [sys.executable, "-m", "benchmarking.in_process", job, self.model.folder, *arguments]
        cost = measure(command, self.model / "result.json")
        return json.loads((self.model / "result.json").read_bytes()), cost

    def bleu(self, lists: Sequence[Sequence[str]]) -> float:
        """Of the best member of each list by sentence BLEU."""
        references = TextFile(self.model / "test.en")
        rows = [bleu_statistics(outputs, [line]) for outputs, line in zip(lists, references, strict=False)]
        return 100 * corpus_bleu(sum(row[sentence_bleu(row).argmax()] for row in rows))

    def describe(self, name: str, point: Point) -> str:
        bleu = self.bleu([[output] for output in point.outputs])
        figures = f"{point.seconds:7.2f} s  score {point.score:.5f}  BLEU {bleu:.2f}  {point.megabytes:5.0f} MB"
        return f"{name:6} at {point.pop_limit:4}: {figures}"

    def search(self) -> None:
        """Each peer's setting against smtfb's lowest pop limit that scores at least as well."""
        self.curves["Moses2"] = [moses_search(self.moses, self.model, limit) for limit in PEER_POP_LIMITS]
        ours = self.curves["smtfb"] = [Point(*point) for point in self.ours("search", *POP_LIMITS)[0]]
        self.curves["cdec"] = [cdec_search(self.cdec, self.model, limit) for limit in self.cdec_pop_limits]
        for name in "Moses2", "cdec":
            for theirs in self.curves[name]:
                # The peers print six digits of each score.
                match = next((point for point in ours if point.score >= theirs.score - 1e-5), None)
                ratio = f"{theirs.seconds / match.seconds:.1f}x" if match else "score not reached"
                print(f"  {self.describe(name, theirs)} | {self.describe('smtfb', match or ours[-1])} | {ratio}")
        print(f"  default {self.describe('smtfb', ours[POP_LIMITS.index(DEFAULT_POP_LIMIT)])}")

    def text_to_translation(self) -> None:
        """Whole cold processes. Both extractors write plain text, and cdec decodes the grammars of its own."""
        model, text = self.model, self.model / "test.de"
        command = [self.cdec / "extractor/extract", "-c", model / "extract.ini", "-t", 1, "-g", model / "cdec-grammars"]
        extracting = measure(command, model / "cdec.sgm", text)
        command = [*SMTFB, "extract", model / "model", "--no-compress", "--force", "--jobs", 1]
        ours = measure([*command, "--output", model / "timed-grammars"], stdin=text)
        print(f"  extraction: cdec {extracting} | smtfb {ours} | {extracting.cpu / ours.cpu:.1f}x")
        command = [self.cdec / "decoder/cdec", "-c", model / "cdec.ini", "-K", 200, "-k", 1, "--quiet"]
        decoding = measure(command, model / "cdec.out", model / "cdec.sgm")
        ours = measure([*SMTFB, "translate", model / "model", "--jobs", 1], model / "smtfb.out", text)
        theirs = extracting.cpu + decoding.cpu
        bleu = self.bleu(_lists(model / "cdec.out")), self.bleu([[line] for line in TextFile(model / "smtfb.out")])
        print(f"  text to translation: cdec {theirs:.2f} s CPU, BLEU {bleu[0]:.2f} | ", end="")
        print(f"smtfb {ours}, BLEU {bleu[1]:.2f} | {theirs / ours.cpu:.1f}x")
        for how in "batch", "singly":
            print(f"  the Python API, {how}: {self.ours('api', how)[1]}")

    def lists(self) -> None:
        segments = list(TextFile(self.model / "test.sgm"))
        for k, share in LIST_SENTENCES.items():
            count = round(share * len(segments))
            write(self.model / "some.sgm", islice(segments, count))
            theirs = cdec_search(self.cdec, self.model, 200, k, "some.sgm").seconds
            ours = self.ours("lists", k, "some.sgm")[0]
            oracles = [self.bleu(_lists(self.model / f"{name}.kbest")) for name in ("cdec", "smtfb")]
            print(
                f"  distinct {k}-best of {count} sentences: cdec {theirs:.2f} s, oracle BLEU {oracles[0]:.2f} | ",
                end="",
            )
            print(f"smtfb {ours:.2f} s, oracle BLEU {oracles[1]:.2f} | {theirs / ours:.1f}x")

    def stored(self) -> None:
        decoding, searching, again, same, size = self.ours("stored")[0]
        print(
            f"  stored forests: {again:.3f} s, {size / 1000:.0f} kB each, {same:.1%} of outputs as decoded | ", end=""
        )
        print(f"decoding {decoding:.2f} s, {decoding / again:.0f}x | its search alone {searching / again:.0f}x")

    def threads(self) -> None:
        one, two, same = self.ours("threads")[0]
        print(
            f"  search, wall time: one thread {one:.2f} s | two {two:.2f} s | {one / two:.2f}x | same results: {same}"
        )


def _lists(path: Path) -> list[list[str]]:
    entries = (line.split(" ||| ", 2) for line in TextFile(path))
    return [[entry[1] for entry in group] for _, group in groupby(entries, lambda entry: entry[0])]


def main() -> None:
    parts = ("search", "text_to_translation", "lists", "stored", "threads")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--cdec", type=Path, required=True, help="cdec's build folder")
    parser.add_argument("--moses2", type=Path, required=True, help="the Moses2 program")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the models, which later runs reuse")
    parser.add_argument("--plot", type=Path, help="the picture to write [WORK/search.png]")
    parser.add_argument("--corpus", choices=CORPORA, action="append", help="only this corpus; may be repeated")
    parser.add_argument("--only", choices=parts, action="append", help="only this part; may be repeated")
    parser.add_argument("--cdec-pop-limits", type=int, nargs="+", default=(30, 200), help="1000 takes five times 200")
    arguments = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTHONPATH=str(Path(__file__).parent))
    sys.stdout.reconfigure(line_buffering=True)
    curves = {}
    for corpus in arguments.corpus or CORPORA:
        print(f"{corpus}, {CORPORA[corpus]:,} test sentences")
        model = SharedModel.prepare(arguments.data / corpus, arguments.work / corpus, CORPORA[corpus], arguments.cdec)
        comparison = Comparison(model, arguments.cdec, arguments.moses2, arguments.cdec_pop_limits)
        for part in arguments.only or parts:
            getattr(comparison, part)()
        if comparison.curves:
            curves[corpus] = comparison.curves
    if curves:
        plot(curves, arguments.plot or arguments.work / "search.png")


if __name__ == "__main__":
    main()
