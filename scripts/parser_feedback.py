"""The chart parser learns from a log on NLmaps v2, split 2: tables 8.3 and 8.4 of Lawrence (2018)."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import numpy as np
from scipy import optimize, special

import recipe
import smtfb
from neural_parser import BASELINE, SPLIT, Outcome, Pairs, calibration_error, outcome, print_comparison, trained
from recipe import made, print_table, remembered
from smtfb.pipeline.learn import open_logbook
from smtfb.semantic.feedback.backend import prepare
from smtfb.semantic.feedback.cases import read_cases
from smtfb.semantic.feedback.plausibility import Signs
from smtfb.semantic.feedback.targets import Inquiry
from smtfb.semantic.parser import Parser

FEW, ERROR_RATE = 1000, 0.05
ALGORITHMS = ["statements", "b2s", "dpm+t", "dpm", "dpm+r", "dpm+osl", "dpm+t+osl"]
NO_DEV = "statements without dev"
SHORT = {"epochs": 3}
"""To save time. Only the two rows that are compared most closely, `statements` and `b2s` on the large log, run on."""
SYSTEMS = {
    "large": ALGORITHMS,
    "noisy": [*ALGORITHMS, NO_DEV],
    "narrow": [NO_DEV],
    "tokens": ["statements"],
}
TITLES = {
    "large": "Table 8.4: all 22,766 parses, judged by statement",
    "noisy": f"Table 8.3: {FEW:,} parses, with {ERROR_RATE:.0%} of the verdicts wrong",
    "narrow": "Only the questions that start with `Is there close by`",
    "tokens": "All parses, judged by token as in the thesis",
}


def main() -> None:
    options = recipe.options(__doc__, "work")
    options.add_argument("--logs", nargs="+", choices=list(SYSTEMS), default=list(SYSTEMS), help="the tables to make")
    options.add_argument("--systems", nargs="+", choices=SYSTEMS["noisy"], default=SYSTEMS["noisy"], help="their rows")
    options.add_argument("--fit", action="store_true", help="only fit the weights of the repairs to the dev set")
    given = options.parse_args()
    split = Split(given.data / "nlmaps-v2", given.work / "parser-feedback", given.jobs)
    if given.fit:
        print_table("Weights of the repairs", ["Sign", "Weight"], split.repair_weights())
        return
    for log in given.logs:
        runs = {BASELINE: split.baseline} | {s: split.run(log, s) for s in SYSTEMS[log] if s in given.systems}
        print_comparison(TITLES[log], {name: [run] for name, run in runs.items()})
        rows = [[name, *split.details(log, name, run)] for name, run in runs.items()]
        header = ["System", "Reach", "Right, of those out of the baseline's reach", "Confidence", "Calibration error"]
        print_table("In detail (%)", [*header, "Questions a second"], rows)


class Split:
    def __init__(self, corpus: Path, work: Path, jobs: int | None) -> None:
        self._work, self._jobs = work, jobs
        self._dev, self._test = Pairs.read(corpus, "dev"), Pairs.read(corpus, "test", 0, SPLIT)
        self._rest = Pairs(*map(list.__add__, Pairs.read(corpus, "train", SPLIT), Pairs.read(corpus, "test", SPLIT)))
        self.baseline = trained(work / BASELINE, "chart", Pairs.read(corpus, "train", 0, SPLIT), self._test, jobs)

    def log(self, name: str) -> Path:
        pairs = list(zip(*(self._dev if name == "dev" else self._rest), strict=True))
        if name == "noisy":
            pairs = random.Random(1).sample(pairs, FEW)
        elif name == "narrow":
            pairs = [pair for pair in pairs if pair[0].startswith("Is there close by")]
        questions, parses = map(list, zip(*pairs, strict=True))
        judge = {"statements": name != "tokens", "error_rate": ERROR_RATE * (name == "noisy"), "jobs": self._jobs}
        output = self._work / f"{name}.jsonl"
        return made(output, smtfb.simulate_log, self._work / BASELINE, source=questions, reference=[parses], **judge)

    def run(self, log: str, system: str) -> Outcome:
        output, entries = self._folder(log, system), self.log(log)
        dev = {} if system == NO_DEV else {"dev_source": self._dev.questions, "dev_reference": [self._dev.parses]}
        given: dict[str, Any] = {"log": entries, "algo": system.split()[0], "jobs": self._jobs, **dev}
        given |= {} if log == "large" and system in ("statements", "b2s") else SHORT
        return outcome(
            output, lambda: made(output, smtfb.learn, self._work / BASELINE, **given), self._test, self._jobs
        )

    def details(self, log: str, system: str, run: Outcome) -> list[object]:
        before, after = self._reached(self._work / BASELINE), self._reached(self._folder(log, system))
        gained = fmean(right for right, reached in zip(run.right, before, strict=True) if not reached)
        shares = fmean(after), gained, fmean(run.confidences), calibration_error(run)
        return [*(100 * share for share in shares), round(len(run.right) / run.parsing_seconds)]

    def _folder(self, log: str, system: str) -> Path:
        return self._work / (BASELINE if system == BASELINE else f"{log}.{system.replace(' ', '-')}")

    def _reached(self, folder: Path) -> list[bool]:
        """Whether the parser's rules can derive each gold parse of the test set."""

        def reached() -> list[bool]:
            parser = cast("Parser", smtfb.load(folder, pop_limit=1))
            pairs = zip(self._test.questions, map(parser.read_output, self._test.parses), strict=True)
            return [len(parser.force(parser.prepare(question), gold, parser.weights)) > 0 for question, gold in pairs]

        return remembered(folder.with_name(f"{folder.name}.reach.json"), reached)  # type: ignore[no-any-return]

    def repair_weights(self) -> list[tuple[str, str]]:
        """The dev set is judged like the log and joins it. Only its own gold parses are used."""
        parser = cast("Parser", smtfb.load(self._work / BASELINE))
        cases, dev = (read_cases(parser, open_logbook(smtfb.Log(self.log(name)))) for name in ("large", "dev"))
        cases |= {-1 - number: case for number, case in dev.items()}
        inquiry = Inquiry(prepare(parser.parts, cases, repair=False)[0], cases)
        choices = [
            (inquiry.assessor(-1 - number).signs(), parser.language.read(self._dev.parses[number]))
            for number, case in dev.items()
            if not case.judged.confirmed
        ]
        return [(name, f"{weight:.2f}") for name, weight in zip(Signs._fields, fitted(choices), strict=True)]


def fitted(choices: Sequence[tuple[Mapping[Any, Signs], Any]], penalty: float = 0.3) -> list[float]:
    """A conditional logit. Where the gold parse is not on offer, the last row, all zeros, is the right choice."""
    size = len(Signs._fields)
    tables = [(np.array([*signs.values(), [0] * size], float), [*signs, gold].index(gold)) for signs, gold in choices]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = penalty * weights @ weights, 2 * penalty * weights
        for table, gold in tables:
            logs = special.log_softmax(table @ weights)
            total, gradient = total - logs[gold], gradient + np.exp(logs) @ table - table[gold]
        return total, gradient

    return optimize.minimize(loss, np.zeros(size), jac=True, method="L-BFGS-B").x.tolist()  # type: ignore[no-any-return]


if __name__ == "__main__":
    recipe.run(main)
