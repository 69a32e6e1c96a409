"""Language models for the search: ARPA files become mapped tables, and KenLM binaries go through kenlm."""

import os
import shutil
from pathlib import Path

from smtfb._ext.kenlm_model import KenlmModel
from smtfb._ext.language_model import LanguageModel
from smtfb._ext.ngram_table import NGramTable
from smtfb.decoding.arpa import NGrams, read_arpa
from smtfb.errors import InputError
from smtfb.storage.arrays import load_arrays, save_arrays
from smtfb.storage.vocabulary import vocabulary_arrays, vocabulary_from
from smtfb.text.lines import StrPath, TextFile

MAX_LANGUAGE_MODELS = 16
_KENLM_MAGIC = b"mmap lm "
_KENLM_FILE = "kenlm.binary"


def read_language_model(path: StrPath) -> LanguageModel:
    """Open an ARPA file or a KenLM binary."""
    return open_with_kenlm(path) if _is_kenlm_binary(path) else table_of(read_arpa(path))


def table_of(ngrams: NGrams) -> NGramTable:
    try:
        return NGramTable.build(ngrams)
    except OverflowError as error:
        raise InputError(f"the language model has {error}; prune it, or give it as a KenLM binary") from None


def store_language_model(source: NGrams | StrPath, folder: Path) -> None:
    """Write a new folder that `load_language_model` opens at once, from a model or its file."""
    if not isinstance(source, NGrams) and _is_kenlm_binary(source):
        open_with_kenlm(source)
        folder.mkdir(parents=True)
        shutil.copyfile(source, folder / _KENLM_FILE)
        return
    table = table_of(source if isinstance(source, NGrams) else read_arpa(source))
    save_arrays(folder, {**vocabulary_arrays(table.vocabulary), "entries": table.array})


def load_language_model(folder: Path) -> LanguageModel:
    if (folder / _KENLM_FILE).exists():
        return open_with_kenlm(folder / _KENLM_FILE)
    arrays = load_arrays(folder)
    return NGramTable(vocabulary_from(arrays), arrays["entries"])


def _is_kenlm_binary(path: StrPath) -> bool:
    if path == "-" or not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return False  # Looking into a pipe would use up its start.
    with TextFile(path).binary() as stream:
        return stream.read(len(_KENLM_MAGIC)) == _KENLM_MAGIC


def open_with_kenlm(path: StrPath) -> LanguageModel:
    try:
        import kenlm
    except ImportError:
        raise InputError(f"{path} is a KenLM binary; run `pip install kenlm`, or give the ARPA file") from None
    try:
        return KenlmModel(kenlm.Model(str(path)), kenlm.State)
    except OSError as error:
        raise InputError(f"{path} is damaged or cut off; build it again ({error})") from None
