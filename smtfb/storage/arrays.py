"""Groups of named arrays, stored as `.npy` files that are mapped and checked when opened."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.errors import InputError

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

INDEX = "arrays.json"
# A checksum reads at most this many evenly spaced blocks, so that opening takes bounded time.
BLOCK_BYTES, BLOCKS = 1 << 20, 32


def save_arrays(folder: Path, arrays: Arrays) -> None:
    folder.mkdir(parents=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", np.ascontiguousarray(array), allow_pickle=False)
    (folder / INDEX).write_text(json.dumps({name: _describe(array) for name, array in arrays.items()}), "utf-8")


def load_arrays(folder: Path) -> Arrays:
    file = folder / INDEX
    try:
        arrays = {}
        for name, description in json.loads(file.read_bytes()).items():
            file = folder / f"{name}.npy"
            arrays[name] = np.asarray(np.load(file, mmap_mode="r", allow_pickle=False))
            if _describe(arrays[name]) != description:
                raise ValueError("its content has changed")
    except Exception as error:  # numpy's header parser raises many kinds
        raise InputError(f"{file} is missing, damaged or cut off ({error}); copy or train the model again") from None
    return arrays


def _describe(array: NDArray[Any]) -> dict[str, object]:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    checksum = 0
    for start in range(0, len(content), max(BLOCK_BYTES, len(content) // BLOCKS)):
        checksum = zlib.crc32(content[start : start + BLOCK_BYTES].data, checksum)
    return {"type": array.dtype.str, "shape": list(array.shape), "crc32": checksum}
