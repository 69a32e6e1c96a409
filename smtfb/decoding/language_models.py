"""Language models for the search: ARPA files become mapped tables, and KenLM binaries go through kenlm."""

import shutil
from pathlib import Path

import numpy as np

from smtfb._ext.language_model import LanguageModel, ScorerModel
from smtfb._ext.ngram_table import NGramTable
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.arpa import NGrams, read_arpa
from smtfb.errors import InputError
from smtfb.storage.arrays import load_arrays, save_arrays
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
    save_arrays(folder, {"words": np.frombuffer(table.vocabulary.to_bytes(), np.uint8), "entries": table.array})


def load_language_model(folder: Path) -> LanguageModel:
    if (folder / _KENLM_FILE).exists():
        return open_with_kenlm(folder / _KENLM_FILE)
    arrays = load_arrays(folder)
    return NGramTable(Vocabulary.from_bytes(arrays["words"].tobytes()), arrays["entries"])


def _is_kenlm_binary(path: StrPath) -> bool:
    if path == "-" or (Path(path).exists() and not Path(path).is_file()):
        return False  # Looking into a pipe would use up its start.
    with TextFile(path).binary() as stream:
        return stream.read(len(_KENLM_MAGIC)) == _KENLM_MAGIC


def open_with_kenlm(path: StrPath) -> LanguageModel:
    try:
        import kenlm
    except ImportError:
        raise InputError(f"{path} is a KenLM binary; run `pip install kenlm`, or give the ARPA file") from None
    try:
        model = kenlm.Model(str(path))
    except OSError as error:
        raise InputError(f"{path} is damaged or cut off; build it again ({error})") from None

    def log_prob(context: tuple[str, ...], word: str) -> float:
        state, following = kenlm.State(), kenlm.State()
        model.NullContextWrite(state)
        for earlier in context:
            model.BaseScore(state, earlier, following)
            state, following = following, state
        return float(model.BaseScore(state, word, following))

    return ScorerModel(model.order, model.__contains__, log_prob)
