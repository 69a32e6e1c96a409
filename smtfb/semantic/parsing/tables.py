"""What both kinds of parser store as JSON. It is kept in an array, so that it has a checksum."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from smtfb.semantic.language import Language
from smtfb.storage.arrays import load_arrays, save_arrays


def save_tables(folder: Path, language: Language, tables: Mapping[str, object]) -> None:
    content = json.dumps({"grammar": [language.text, Path(language.name).name], **tables})
    save_arrays(folder / "tables", {"json": np.frombuffer(content.encode(), np.uint8)})


def load_tables(folder: Path) -> tuple[Language, dict[str, Any]]:
    tables = json.loads(load_arrays(folder / "tables")["json"].tobytes())
    return Language(*tables["grammar"]), tables
