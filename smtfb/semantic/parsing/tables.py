"""What both kinds of parser store as JSON. It is kept in an array, so that it has a checksum."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from smtfb.semantic.language import Language
from smtfb.storage.arrays import damaged_array, load_arrays, save_arrays


def save_tables(folder: Path, language: Language, tables: Mapping[str, object]) -> None:
    content = json.dumps({"grammar": [language.text, Path(language.name).name], **tables})
    save_arrays(folder / "tables", {"json": np.frombuffer(content.encode(), np.uint8)})


def load_tables(folder: Path, shapes: Mapping[str, Any] | None = None) -> tuple[Language, dict[str, Any]]:
    """`shapes` are those of tables whose faults would otherwise show only in the middle of a parse."""
    array = load_arrays(folder / "tables")["json"]
    tables = json.loads(array.tobytes())
    if not _has_shape(tables, shapes or {}):
        raise damaged_array(array)
    return Language(*tables["grammar"]), tables


def _has_shape(value: Any, shape: Any) -> bool:
    """A shape is a type, a test, `[shape]` for a list, or a tuple or a dict of the shapes of a record's parts."""
    if isinstance(shape, dict):
        return all(_has_shape(value[name], part) for name, part in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(_has_shape(item, shape[0]) for item in value)
    if isinstance(shape, tuple):
        return isinstance(value, list) and all(map(_has_shape, value, shape))
    return isinstance(value, shape) if isinstance(shape, type) else bool(shape(value))
