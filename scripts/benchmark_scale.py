"""How smtfb's time and memory grow with its training text and its input, as whole processes. Needs Linux."""

import argparse
import subprocess
import tempfile
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarking.processes import SMTFB, measure, peak_so_far, write
from smtfb.text.lines import TextFile

PAIRS = (30_000, 300_000)
INPUT_LINES = (1_000, 10_000, 30_000, 100_000)
REPEATS = 5


def training(data: Path, work: Path) -> None:
    corpus = data / "europarl-fr-en"
    first = write(work / "first", islice(TextFile(corpus / "test.fr.gz"), 1))
    for pairs in PAIRS:
        source, target = (
            write(work / side, islice(TextFile(corpus / f"train.{side}.xz"), pairs)) for side in ("fr", "en")
        )
        model = work / f"model{pairs}"
        cost = measure([*SMTFB, "train", "--source", source, "--target", target, "--jobs", 2, "--output", model])
        size = sum(file.stat().st_size for file in model.rglob("*")) / 1e6
        opening = median(measure([*SMTFB, "translate", model], stdin=first).wall for _ in range(REPEATS))
        print(f"train on {pairs:7,} raw pairs: {cost}; model {size:.0f} MB; first translation {opening:.2f} s wall")


def long_input(data: Path, work: Path) -> None:
    """The lines are from other domains, so new words and patterns never stop coming."""
    sides = ["--source", data / "multi30k/train.de.gz", "--target", data / "multi30k/train.en.gz"]
    measure([*SMTFB, "train", *sides, "--tokenized", "--output", work / "model"])
    lines = (line for corpus in ("ted-de-en", "europarl-de-en") for line in TextFile(data / corpus / "train.de.gz"))
    text = write(work / "input", (line for line in lines if len(line.split()) <= 200))
    command = [*SMTFB, "translate", work / "model", "--input", text, "--pop-limit", 10, "--quiet"]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        for count, _ in enumerate(islice(process.stdout or (), max(INPUT_LINES)), 1):
            if count in INPUT_LINES:
                print(f"translate, after {count:7,} lines: {peak_so_far(process.pid):.0f} MB", flush=True)
        process.kill()


def main() -> None:
    parts = {"training": training, "input": long_input}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--only", choices=parts, action="append", help="run this part; may be repeated")
    arguments = parser.parse_args()
    for name in arguments.only or parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](arguments.data, Path(work))


if __name__ == "__main__":
    main()
