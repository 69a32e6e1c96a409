"""Opens a model folder as what its manifest says it is."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from smtfb.decoding.limits import DEFAULT_MAX_LENGTH
from smtfb.decoding.results import Scored
from smtfb.errors import InputError, excerpt
from smtfb.extras import require
from smtfb.text.lines import StrPath
from smtfb.training.folder import Manifest, damaged
from smtfb.training.model import Model, Options

ModelOrPath: TypeAlias = Model[Any] | StrPath

_KINDS = {
    "chart translator": ("smtfb.training.translator", "Translator"),
    "chart parser": ("smtfb.semantic.parser", "Parser"),
    "neural parser": ("smtfb.neural.parser", "NeuralParser"),
    "combined parser": ("smtfb.neural.combination", "CombinedParser"),
}


def load(
    path: StrPath,
    *,
    weights: StrPath | Mapping[str, float] | None = None,
    pop_limit: int | None = None,
    raw: bool = False,
    max_length: int = DEFAULT_MAX_LENGTH,
) -> Model[Scored]:
    """Open a translator or a parser. Its large arrays are mapped, not read, and nothing is written to its folder."""
    return _open(Path(path), Options(weights, pop_limit, raw, max_length))


def load_rules(path: StrPath, *, raw: bool = False, max_length: int = DEFAULT_MAX_LENGTH) -> Model[Scored]:
    """Open a translator for `extract`: without its weights and its language models."""
    return _open(Path(path), Options({}, raw=raw, max_length=max_length, rules_only=True))


def _open(folder: Path, options: Options) -> Model[Scored]:
    manifest = Manifest.load(folder)
    if (described := f"{manifest.backend} {manifest.kind}") not in _KINDS:
        raise InputError(f"{folder} is a model of the unknown kind {excerpt(described)}; upgrade smtfb")
    if manifest.backend != "chart":
        require("neural", f"the {described} {folder}")
    module, name = _KINDS[described]
    kind: type[Model[Any]] = getattr(import_module(module), name)
    try:
        return kind(folder.absolute(), manifest, options)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(folder, error) from None


def opened(model: ModelOrPath, kind: str | None = None) -> Model[Any]:
    """A model that was given as itself or by its path, and that has to be of this kind."""
    found = model if isinstance(model, Model) else load(model)
    if kind and found.manifest.kind != kind:
        command = "smtfb parser train" if kind == "parser" else "smtfb train"
        raise InputError(f"{found.folder} is a {found.manifest.kind}, but a {kind} is needed; `{command}` makes one")
    return found


def opened_like(model: Model[Any], path: StrPath) -> Model[Any]:
    """What `model` has learnt to be, run with the same options but its own weights."""
    return type(model)(Path(path).absolute(), Manifest.load(Path(path)), replace(model.options, weights=None))


def refuse_combined(model: Model[Any]) -> None:
    """For the commands that learn."""
    if model.manifest.backend == "combined":
        parts = f"{model.folder / 'chart'} or {model.folder / 'neural'}"
        raise InputError(f"a combined parser learns through its parts: give {parts}, then run `smtfb parser combine`")
