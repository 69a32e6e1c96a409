"""Weights in cdec's text form: a name and a value on each line."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from smtfb._ext.sparse_features import PREFIXES
from smtfb._ext.weights import Weights
from smtfb.errors import InputError, excerpt
from smtfb.progress import log
from smtfb.text.lines import Text, lines_of, name_of

_MOST_WARNINGS = 10


def read_weights(text: Text) -> Weights:
    """`Name value` or `Name=value`; blank lines and those that start with `#` are skipped."""
    weights, file = Weights(), name_of(text, "weights")
    for number, line in enumerate(lines_of(text), 1):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) == 1:
            fields = fields[0].rsplit("=", 1)
        try:
            name, value = fields
            if name in weights:
                raise InputError.at(file, number, f"{excerpt(name)} has a weight already; keep one of the two lines")
            weights[name] = float(value)
        except InputError:
            raise
        except ValueError:
            problem = f"{excerpt(line)} is not a name and a finite number; write it like `LanguageModel 0.25`"
            raise InputError.at(file, number, problem) from None
    if not len(weights):
        raise InputError(f"{file} holds no weights; write a line like `LanguageModel 0.25` for each feature")
    return weights


def write_weights(weights: Weights | Mapping[str, float], path: Path) -> None:
    """Dense features first. Values read back exactly."""
    kept = sorted((is_sparse(name), name, value) for name, value in weights.items() if value or not is_sparse(name))
    path.write_bytes("".join(f"{name} {float(value)!r}\n" for _, name, value in kept).encode())


def is_sparse(name: str) -> bool:
    return name.startswith((*PREFIXES, "Q:"))  # The last is that of a parser's features.


def warn_of_unknown(names: Iterable[str], known: Collection[str], file: str) -> None:
    """Point out the weights that no feature uses, with the likeliest name among `known`."""
    unknown = [name for name in names if not is_sparse(name) and name not in known]
    by_folded = {name.casefold(): name for name in known}
    for name in unknown[:_MOST_WARNINGS]:
        close = difflib.get_close_matches(name[:100].casefold(), by_folded, n=1, cutoff=0.75)
        hint = f"; did you mean {by_folded[close[0]]}?" if close else ""
        log.warning("%s: no feature is called %s, so its weight does nothing%s", file, excerpt(name), hint)
    if len(unknown) > _MOST_WARNINGS:
        log.warning("%s: %d more weights have no feature", file, len(unknown) - _MOST_WARNINGS)
