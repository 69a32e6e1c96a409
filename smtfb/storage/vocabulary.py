"""A vocabulary as one of a folder's arrays."""

from pathlib import Path

import numpy as np

from smtfb._ext.vocabulary import Vocabulary
from smtfb.storage.arrays import Arrays, damaged_array, load_arrays, save_arrays


def vocabulary_arrays(vocabulary: Vocabulary) -> Arrays:
    return {"words": np.frombuffer(vocabulary.to_bytes(), np.uint8)}


def vocabulary_from(arrays: Arrays) -> Vocabulary:
    try:
        return Vocabulary.from_bytes(arrays["words"].tobytes())
    except ValueError:
        raise damaged_array(arrays["words"]) from None


def save_vocabulary(vocabulary: Vocabulary, folder: Path) -> None:
    save_arrays(folder, vocabulary_arrays(vocabulary))


def load_vocabulary(folder: Path) -> Vocabulary:
    return vocabulary_from(load_arrays(folder))
