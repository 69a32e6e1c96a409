"""The algorithms of tuning by name. Light enough for the command line to import."""

import hashlib
import runpy
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from smtfb.errors import InputError

if TYPE_CHECKING:
    from smtfb.learning.objective import Objective


class Algorithm(NamedTuple):
    function: str | None
    """Its objective, under `smtfb.learning`. One without optimises over all k-best lists at once."""
    references: bool = False
    feedback: bool = False
    """Whether it needs them."""

    @property
    def batch(self) -> bool:
        return self.function is None

    def objective(self) -> "Objective":
        module, _, name = f"smtfb.learning.{self.function}".rpartition(".")
        return getattr(import_module(module), name)  # type: ignore[no-any-return]


ALGORITHMS = {
    "mert": Algorithm(None, references=True),
    "mira": Algorithm(None, references=True),
    "pro": Algorithm(None, references=True),
    "rampion": Algorithm("reference.rampion.rampion", references=True),
    "ramp": Algorithm("response.ramp.ramp", feedback=True),
    "ramp-search": Algorithm("response.ramp.ramp_search", feedback=True),
    "ramp1": Algorithm("response.ramp.ramp1", feedback=True),
    "ramp2": Algorithm("response.ramp.ramp2", feedback=True),
    "ramp+t": Algorithm("response.ramp.ramp_tokens", feedback=True),
    "rebol": Algorithm("response.ramp.rebol", references=True, feedback=True),
    "mrt": Algorithm("response.risk.mrt", feedback=True),
    "mrt+neg": Algorithm("response.risk.mrt_negative", feedback=True),
}


def named_objective(algo: "str | PathLike[str] | Objective") -> "tuple[str, Objective | None]":
    """What a run records of `--algo`, and the objective if it is a user's own."""
    if callable(algo):
        return getattr(algo, "__qualname__", type(algo).__qualname__), algo
    if (path := Path(algo)).suffix != ".py":
        return str(algo), None
    if not path.is_file():
        raise InputError(f"--algo names the file {path}, but there is none")
    if not callable(objective := runpy.run_path(str(path)).get("objective")):
        raise InputError(f"{path} must define a function `objective(trial)`")
    return f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()[:12]}", objective
