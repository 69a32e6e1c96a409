"""A model's folder: a manifest, `weights`, and a subfolder for each part."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from smtfb.decoding.weights import write_weights
from smtfb.errors import InputError
from smtfb.storage.outputs import MANIFEST, digest

FORMAT, VERSION = "smtfb-model", 1
WEIGHTS, HISTORY = "weights", "history.json"


@dataclass(frozen=True)
class Manifest:
    kind: str
    """`translator` or `parser`."""
    settings: Mapping[str, Any]
    inputs: Mapping[str, str]
    """Digests of what it was trained on."""
    tuning: list[Mapping[str, Any]] = field(default_factory=list)
    """The settings and input digests of each run that changed its weights."""

    def save(self, folder: Path) -> None:
        """Call it last, when the folder's weights are written."""
        written = None  # A network has no feature weights.
        if (folder / WEIGHTS).exists():
            weights = (folder / WEIGHTS).read_bytes()
            written = {"lines": weights.count(b"\n"), "first_names": _first_names(weights)}
        content = {"format": FORMAT, "version": VERSION, **asdict(self), "weights": written}
        (folder / MANIFEST).write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        file = folder / MANIFEST
        if not file.is_file():
            raise InputError(f"{folder} is not a model: it has no {MANIFEST}. `smtfb train` makes one")
        try:
            content = json.loads(file.read_bytes())
            if content["format"] != FORMAT:
                raise InputError(f"{folder} is not a model; `smtfb train` makes one")
            if content["version"] > VERSION:
                raise InputError(f"{folder} has the newer model format {content['version']}; upgrade smtfb")
            file = folder / WEIGHTS
            if content["weights"] is not None and _broke_off(file.read_bytes(), **content["weights"]):
                raise ValueError("its last lines are missing")
            return cls(content["kind"], dict(content["settings"]), dict(content["inputs"]), list(content["tuning"]))
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise damaged(file, error) from None

    def after(self, run: Mapping[str, Any]) -> "Manifest":
        """That of the model that a run of tuning or learning makes of this one."""
        return replace(self, tuning=[*self.tuning, run])

    @property
    def backend(self) -> str:
        return str(self.settings.get("backend", "chart"))

    @property
    def digest(self) -> str:
        return digest([json.dumps(asdict(self), sort_keys=True)])


def _first_names(weights: bytes) -> list[str]:
    return [line.partition(b" ")[0].decode(errors="replace") for line in weights.split(b"\n", 20)[:-1]]


def _broke_off(weights: bytes, lines: int, first_names: list[str]) -> bool:
    """Users may edit the weights, so they have no checksum. A copy that broke off starts as written, and is shorter."""
    names = _first_names(weights)
    shorter = weights.count(b"\n") + (not weights.endswith(b"\n")) < lines
    return shorter and names == first_names[: len(names)]


def damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} is damaged or cut off ({type(error).__name__}: {error}); copy or train the model again")


def copy_model(source: Path, target: Path, weights: Mapping[str, float], run: Mapping[str, Any] | None = None) -> None:
    """Write a new folder with other weights."""
    manifest = Manifest.load(source)
    copy_parts(source, target)
    write_weights(weights, target / WEIGHTS)
    (manifest.after(run) if run else manifest).save(target)


def copy_parts(source: Path, target: Path) -> None:
    """The subfolders. Arrays are never written in place, so they are hard-linked if possible."""
    target.mkdir()
    for part in source.iterdir():
        if part.is_dir():
            for file in filter(Path.is_file, part.rglob("*")):
                _link_or_copy(file, target / file.relative_to(source))


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source.resolve(), target)
    except OSError:
        shutil.copyfile(source, target)
