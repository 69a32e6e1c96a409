"""Groups of named arrays, stored as `.npy` files that are mapped and checked when opened.

The checksum of a large array covers only a sample of it. So code that follows numbers from an array checks each one
as it goes, and raises `damaged_array`.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike, NDArray

from smtfb.errors import InputError

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

INDEX = "arrays.json"
# A checksum reads at most this many evenly spaced blocks, so that opening takes bounded time.
BLOCK_BYTES, BLOCKS = 1 << 20, 32

_mappings: WeakValueDictionary[tuple[int, ...], NDArray[Any]] = WeakValueDictionary()


def save_arrays(folder: Path, arrays: Arrays) -> None:
    folder.mkdir(parents=True)
    for name, array in arrays.items():
        save_array(folder / f"{name}.npy", array)
    (folder / INDEX).write_text(json.dumps({name: _describe(array) for name, array in arrays.items()}), "utf-8")


def save_array(path: Path, array: NDArray[Any]) -> None:
    """The same bytes as `np.save`, whose error on a full disk does not say that it is full."""
    array = np.ascontiguousarray(array)
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, np.lib.format.header_data_from_array_1_0(array))
        stream.write(array.reshape(-1).view(np.uint8).data)


def load_arrays(folder: Path) -> Arrays:
    file = folder / INDEX
    try:
        arrays = {}
        for name, description in json.loads(file.read_bytes()).items():
            file = folder / f"{name}.npy"
            arrays[name] = np.asarray(_mapped(file))
            if _describe(arrays[name]) != description:
                raise ValueError("its content has changed")
    except Exception as error:  # numpy's header parser raises many kinds
        raise InputError(f"{file} is missing, damaged or cut off ({error}); copy or train the model again") from None
    return arrays


def _mapped(file: Path) -> NDArray[Any]:
    """Derived models are hard links to one set of files. Mapped twice, a file would count twice as resident memory."""
    status = file.stat()
    key = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
    if (array := _mappings.get(key)) is None:
        array = _mappings[key] = np.load(file, mmap_mode="r", allow_pickle=False)
    return array


def column(arrays: Arrays, name: str, dtype: DTypeLike, size: int | None = None) -> NDArray[Any]:
    """An array that has to have one dimension, this type, and perhaps this size."""
    array = arrays[name]
    if array.ndim != 1 or array.dtype != dtype or size not in (None, len(array)):
        raise damaged_array(array)
    return array


def damaged_array(*suspects: NDArray[Any]) -> InputError:
    """The error for arrays from `load_arrays` whose content makes no sense."""
    files = " or ".join(str(getattr(array.base, "filename", "an array")) for array in suspects)
    return InputError(f"{files} is damaged; copy or train the model again")


def _describe(array: NDArray[Any]) -> dict[str, object]:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    checksum = 0
    for start in range(0, len(content), max(BLOCK_BYTES, len(content) // BLOCKS)):
        checksum = zlib.crc32(content[start : start + BLOCK_BYTES].data, checksum)
    return {"type": array.dtype.str, "shape": list(array.shape), "crc32": checksum}
