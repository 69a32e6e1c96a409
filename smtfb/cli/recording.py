"""The options of `translate` and `parse` that sample and log."""

import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click

from smtfb.cli import log_options, options
from smtfb.errors import InputError
from smtfb.progress import log as report
from smtfb.text.lines import TextFile

if TYPE_CHECKING:
    from smtfb.decoding.results import Result
    from smtfb.training.model import Model

_OPTIONS = (
    click.option("--log", type=options.FILE, help="Append each source and output to this log, under an id."),
    click.option("--with-ids", is_flag=True, help="Each input line starts with its id and a tab."),
    click.option("--sample", is_flag=True, help="Draw each output from the model's policy, and log its propensity."),
    log_options.policy,
    options.seed,
)


@dataclass(frozen=True)
class Recording:
    log: str | None
    with_ids: bool
    sample: bool
    policy_over: str | None
    policy_size: int | None
    alpha: float | None
    seed: int

    def __bool__(self) -> bool:
        """Whether any of its options was given."""
        return any((self.log, self.with_ids, self.sample, self.policy_over, self.policy_size, self.alpha))

    def refuse_sampling_with(self, **given: object) -> None:
        """Options that would show the user something other than one draw."""
        for name in filter(given.get, given) if self.sample else ():
            raise click.UsageError(f"--sample shows one drawn output; leave out --{name.replace('_', '-')}")

    def results(
        self,
        model: "Model[Any]",
        text: TextFile,
        decode: Callable[[str], "Result"],
        jobs: int | None,
        cluster: str | None = None,
    ) -> Iterator[tuple[int | str, "Result"]]:
        """Each line's id and result. `decode` gives the best outputs."""
        from smtfb.learning.logs.recording import Recorder
        from smtfb.pipeline.logs import sampling_policy

        if self.log and text.path != "-" and os.path.realpath(self.log) == os.path.realpath(text.path):
            raise InputError(f"{self.log} is the input; choose another --log")
        definition = sampling_policy(model, self.sample, self.policy_over, self.policy_size, self.alpha, "--sample")
        recorder = Recorder(model, self.log, definition, seed=self.seed, decode=decode)
        if self.log and not self.with_ids:
            report.info("%s: line N of the input has the id %s-N", self.log, recorder.run)
        for number, shown in enumerate(recorder.stream(text, with_ids=self.with_ids, jobs=jobs, cluster=cluster)):
            yield shown.id if self.log or self.with_ids else number, shown.result


def recording_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes them on as one argument, `recording`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        command(recording=Recording(*(given.pop(field.name) for field in fields(Recording))), **given)

    decorated: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
