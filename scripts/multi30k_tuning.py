"""Multi30k de-en: the test BLEU of `smtfb train`, and of MERT, MIRA and PRO from flat weights, over several seeds."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

import recipe
import smtfb
from recipe import corpus_file, lines, made, print_table, remembered

TUNERS = ("mira", "pro", "mert")
FLAT = 0.1
"""Every weight, costs included."""


def main() -> None:
    options = recipe.options(__doc__, "work")
    options.add_argument("--rows", nargs="+", choices=("train", *TUNERS), default=("train", *TUNERS), help="to make")
    options.add_argument("--seeds", type=int, default=3, help="for each row; at least 2")
    given = options.parse_args()
    corpus, work, seeds = given.data / "multi30k", given.work / "multi30k", range(1, max(2, given.seeds) + 1)
    runs = {row: [tuned(corpus, work, row, seed, given.jobs) for seed in seeds] for row in given.rows}
    rows = []
    for row, folders in runs.items():
        scores = [bleu(folder, corpus, given.jobs) for folder in folders]
        name = "`smtfb train`" if row == "train" else f"{row.upper()} from flat weights"
        rows.append([name, *(f"{figure:.2f}" for figure in (*scores, fmean(scores), stdev(scores), dev_bleu(folders)))])
    print_table("Test BLEU", ["System", *(f"Seed {s}" for s in seeds), "Mean", "Standard deviation", "Dev"], rows)


def tuned(corpus: Path, work: Path, row: str, seed: int, jobs: int | None) -> Path:
    train = [corpus_file(corpus / f"train.{language}") for language in ("de", "en")]
    source, target = (corpus_file(corpus / f"dev.{language}") for language in ("de", "en"))
    output, common = work / f"{row}{seed}", {"seed": seed, "jobs": jobs}
    if row == "train":
        return made(output, smtfb.train, *train, dev_source=source, dev_target=target, tokenized=True, **common)
    untuned = smtfb.load(made(work / "untuned", smtfb.train, *train, tokenized=True, jobs=jobs))
    flat = untuned.with_options(weights=dict.fromkeys(untuned.dense_features, FLAT))
    return made(output, smtfb.tune, flat, algo=row, source=source, reference=target, held_out=0, **common)


def bleu(folder: Path, corpus: Path, jobs: int | None) -> float:
    outputs = remembered(
        Path(f"{folder}.test.json"), lambda: smtfb.load(folder).translate(lines(corpus / "test.de"), jobs=jobs)
    )
    return smtfb.score([outputs], [lines(corpus / "test.en")], tokenized=True, resamples=1)[0].score


def dev_bleu(folders: Sequence[Path]) -> float:
    histories = [json.loads((folder / "history.json").read_bytes()) for folder in folders]
    return fmean(history["epochs"][history["best_epoch"]]["score"] for history in histories)


if __name__ == "__main__":
    recipe.run(main)
