"""Prints what the decoding commands find."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from smtfb.cli.options import print_lines, to_json

if TYPE_CHECKING:
    from smtfb.decoding.results import Result


def print_results(results: Iterable[tuple[int | str, "Result"]], name: str, as_lists: bool, as_json: bool) -> None:
    """Goes on past a refused line, and fails at the end if there was one."""
    from smtfb.decoding.results import Tally, kbest_lines

    tally = Tally(name)
    for identifier, result in results:
        tally.count(result)
        if as_json:
            listed = [hypothesis.as_object() for hypothesis in result.hypotheses]
            best = listed[0] if listed else {"output": "", "score": None, "features": {}}
            print_lines([to_json({"id": identifier, **best, **({"kbest": listed} if as_lists else {})})])
        else:
            print_lines(["\n".join(kbest_lines(identifier, result.hypotheses)) if as_lists else result.output])
    tally.report()
    tally.fail_if_refused()
