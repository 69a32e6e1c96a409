"""Runs `smtfb lm` beside lmplz and `smtfb align` beside fast_align, each as a whole process on one thread."""

import argparse
import os
import tempfile
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from statistics import median

from benchmarking.processes import SMTFB, Cost, measure, write
from smtfb.text.lines import TextFile

GOLD = "alignment-gold/hansards447.fr-en"
EUROPARL_PAIRS = 30_000
LM_TEXTS = {
    "multi30k/train.en.gz": "100M",
    "europarl-de-en/train.en.gz": "100M",
    "europarl-fr-en/train.en.xz": "1G",
}
"""With the memory that lmplz may use. Its default, most of the machine's, only slows it down on these."""


def language_models(data: Path, cdec: Path, work: Path) -> None:
    for name, memory in LM_TEXTS.items():
        text = write(work / "text", (" ".join(line.split()) for line in TextFile(data / name)))
        commands = (
            ([*SMTFB, "lm", "--order", 4, "--output", work / "ours.arpa", "--force"], work / "nothing"),
            ([cdec / "klm/lm/builder/lmplz", "-o", 4, "-S", memory, "-T", work], work / "theirs.arpa"),
        )
        rounds = [[measure(command, output, text) for command, output in commands] for _ in range(3)]
        ours, theirs = (Cost(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True))
        print(f"4-gram model of {name}, median of {len(rounds)}\n  smtfb      {ours}\n  lmplz      {theirs}")
        print(f"  ratio      {ours.cpu / theirs.cpu:7.2f}       {ours.wall / theirs.wall:7.2f}")


def hansards_side(data: Path, language: str) -> Iterable[str]:
    """The gold sentences, then tokenised Europarl, all in lower case."""
    from smtfb.text.tokenizer import Tokenizer

    tokenizer = Tokenizer(language)
    raw = islice(TextFile(data / f"europarl-fr-en/train.{language}.xz"), EUROPARL_PAIRS)
    tokenized = (chain.from_iterable(tokenizer.chunks(line)) for line in raw)
    sentences = chain(map(str.split, TextFile(data / f"{GOLD}.{language}")), tokenized)
    return (" ".join(words).lower() for words in sentences)


def error_rate(pairs: Iterable[tuple[str, str]]) -> float:
    """Och and Ney's AER, from lines of gold links (i-j sure, i?j possible) and of proposed ones."""
    hits = total = 0
    for gold, line in pairs:
        sure = {link for link in gold.split() if "-" in link}
        possible, proposed = set(gold.replace("?", "-").split()), set(line.split())
        hits += len(proposed & sure) + len(proposed & possible)
        total += len(proposed) + len(sure)
    return 100 * (1 - hits / total)


def fast_align(cdec: Path, source: Path, target: Path, output: Path) -> Cost:
    pairs = zip(TextFile(source), TextFile(target), strict=True)
    joined = write(output.with_name("joined"), (f"{left} ||| {right}" for left, right in pairs))
    command = [cdec / "word-aligner/fast_align", "-d", "-o", "-v", "-i", joined]
    forward, reverse = output.with_name("forward"), output.with_name("reverse")
    cpu, wall, megabytes = zip(
        measure(command, forward),
        measure([*command, "-r"], reverse),
        measure([cdec / "utils/atools", "-i", forward, "-j", reverse, "-c", "grow-diag-final-and"], output),
        strict=True,
    )
    return Cost(sum(cpu), sum(wall), max(megabytes))


def hansards(data: Path, cdec: Path, work: Path) -> None:
    source, target = (write(work / language, hansards_side(data, language)) for language in ("fr", "en"))
    ours = measure([*SMTFB, "align", "--source", source, "--target", target, "--jobs", 1], work / "smtfb")
    theirs = fast_align(cdec, source, target, work / "fast_align")
    print(f"Hansards and {EUROPARL_PAIRS:,} Europarl pairs; settings were chosen mostly on odd gold lines")
    for name, cost in ("smtfb", ours), ("fast_align", theirs):
        pairs = list(zip(TextFile(data / f"{GOLD}.gold"), TextFile(work / name), strict=False))
        print(f"  {name:10} {cost}  AER {error_rate(pairs):.1f}, on even lines {error_rate(pairs[1::2]):.1f}")
    print(f"  ratio      {ours.cpu / theirs.cpu:7.2f}       {ours.wall / theirs.wall:7.2f}")


def main() -> None:
    parts = {"lm": language_models, "hansards": hansards}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--cdec", type=Path, required=True, help="cdec's build folder")
    parser.add_argument("--only", choices=parts, action="append", help="run this part; may be repeated")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    for name in arguments.only or parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](arguments.data, arguments.cdec, Path(work))


if __name__ == "__main__":
    main()
