"""`smtfb demo`."""

import shlex
from dataclasses import asdict

import click

from smtfb.cli import options

SHOWN = 4


@click.command()
@click.argument("folder", metavar="[DIR]", required=False)
@options.seed
@options.as_json
@options.jobs
@options.quiet
def demo(folder: str | None, seed: int, as_json: bool, jobs: int | None) -> None:
    """Run the whole pipeline on built-in synthetic data.

    It shows what learning from answers changes.

    The data and the models are left in DIR if that is new or empty, and otherwise in a new folder inside it.
    """
    from smtfb.pipeline.demo import COMMANDS, demo

    result = demo(folder, seed=seed, jobs=jobs)
    if as_json:
        options.print_lines([options.to_json({**asdict(result), "changes": [c._asdict() for c in result.changes]})])
        return
    lines = ["", f"Tuning turned {len(result.changes)} wrong answers into right ones, such as:"]
    # A question ends in a name and a question mark. Show one for each wording before those.
    by_wording = {tuple(change.question.split()[:-2]): change for change in result.changes}
    for change in list(by_wording.values())[:SHOWN]:
        lines += ["", f"  {change.question}", f"    before: {change.before}", f"    after:  {change.after}"]
        lines.append(f"    answer: {change.answer}")
    lines += ["", f"Answer F1 on the synthetic test questions: {result.before:.1f} before, {result.after:.1f} after"]
    if result.folder:
        lines += ["", "These commands repeat the demo:", f"  cd {shlex.quote(result.folder)}"]
        lines += [f"  {command.format(seed=seed)}" for command in COMMANDS]
    options.print_lines(lines)
