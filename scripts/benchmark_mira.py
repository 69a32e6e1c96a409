"""One MIRA pass over the start of Multi30k's dev set, by cdec's kbest_cut_mira and by smtfb, each on one thread.

Both have the same rules, language model and starting weights, 250 distinct outputs and a pop limit of 200. cdec reads
grammars that were extracted beforehand. smtfb extracts its own, and also decodes the set before and after the pass.
"""

import time
from pathlib import Path

import recipe
import smtfb
from benchmarking.processes import SMTFB, measure, write
from recipe import corpus_file, lines, made, print_table

KBEST, POP_LIMIT = 250, 200


def main() -> None:
    options = recipe.options(__doc__, "work")
    options.add_argument("--cdec", type=Path, required=True, help="cdec's build folder")
    options.add_argument("--mira", type=Path, required=True, help="cdec's kbest_cut_mira")
    options.add_argument("--sentences", type=int, default=100, help="of the dev set")
    given = options.parse_args()
    corpus, work = given.data / "multi30k", (given.work / "mira-pass").absolute()
    train = [corpus_file(corpus / f"train.{language}") for language in ("de", "en")]
    model = made(work / "model", smtfb.train, *train, tokenized=True, jobs=given.jobs)
    source, reference = (
        write(work / f"dev.{end}", lines(corpus / f"dev.{end}")[: given.sentences]) for end in ("de", "en")
    )
    measure([*SMTFB, "lm", "--input", train[1], "--output", work / "lm.arpa", "--force"])
    measure([given.cdec / "klm/lm/build_binary", work / "lm.arpa", work / "lm.klm"])
    theirs = cdec_pass(given.mira, model, source, reference, work)
    whole, alone = our_pass(model, source, reference, work)
    rows = [
        ["cdec, the whole process", theirs, ""],
        ["smtfb, the whole process", whole, theirs / whole],
        ["smtfb, the pass", alone, theirs / alone],
    ]
    print_table(f"A MIRA pass over {given.sentences} sentences", ["", "CPU s", "Times as fast"], rows)


def cdec_pass(mira: Path, model: Path, source: Path, reference: Path, work: Path) -> float:
    """With the options that cdec's mira.py gives it."""
    segments = write(work / "dev.sgm", smtfb.extract(model, source, work / "grammars", compress=False, force=True))
    settings = [
        "formalism=scfg",
        "add_pass_through_rules=true",
        "scfg_max_span_limit=15",
        f"cubepruning_pop_limit={POP_LIMIT}",
    ]
    functions = ["feature_function=WordPenalty", f"feature_function=KLanguageModel {work / 'lm.klm'}"]
    files = ["-c", write(work / "cdec.ini", settings + functions), "-w", model / "weights", "-r", reference]
    command = [mira, *files, "-O", work, "-D", work, "-k", KBEST, "-u", "-e", "-o", 2, "-p", 0, "-S", 1]
    return measure(command, work / "cdec.out", segments, work / "cdec.log").cpu


def our_pass(model: Path, source: Path, reference: Path, work: Path) -> tuple[float, float]:
    """The pass is epoch 1: k-best lists, the optimiser, decoding under the new weights, and the checkpoint."""
    settings = {"algo": "mira", "source": source, "reference": reference, "kbest": KBEST, "epochs": 1, "held_out": 0}
    settings |= {"jobs": 1, "output": work / "tuned"}
    flags = [part for name, value in settings.items() for part in (f"--{name.replace('_', '-')}", value)]
    whole = measure([*SMTFB, "tune", model, *flags, "--pop-limit", POP_LIMIT, "--force"]).cpu
    clock: list[float] = []
    opened = smtfb.load(model, pop_limit=POP_LIMIT)
    smtfb.tune(opened, **settings, force=True, on_epoch=lambda _row: clock.append(time.process_time()))
    return whole, clock[1] - clock[0]


if __name__ == "__main__":
    recipe.run(main)
