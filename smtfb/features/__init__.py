"""Custom feature functions, one in each file: see docs/extending.md, and `reordering.py` for an example.

A file has `NAMES`, the features that it may give a rule, and `values(source, target)`, which maps some of them to
numbers. Files are also looked for in the folder that the environment variable SMTFB_FEATURES names.
"""

import os
from typing import TypeAlias

Side: TypeAlias = tuple[str | int, ...]
"""A side of a rule: words, and gaps numbered from 0 in source order. `[X,1] de [X,2]` is `(0, "de", 1)`."""

if folder := os.environ.get("SMTFB_FEATURES"):
    __path__.append(folder)
