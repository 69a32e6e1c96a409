"""Hierarchical phrase-based translation that learns from feedback.

The functions here are imported when they are first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from smtfb.errors import InputError

if TYPE_CHECKING:
    from smtfb.learning.logs.reading import Log
    from smtfb.metrics.scoring import score
    from smtfb.pipeline.adapt import adapt
    from smtfb.pipeline.combine import combine_parsers
    from smtfb.pipeline.databases import import_database, open_database
    from smtfb.pipeline.demo import demo
    from smtfb.pipeline.estimate import estimate
    from smtfb.pipeline.extract import extract
    from smtfb.pipeline.generate import generate_pairs
    from smtfb.pipeline.learn import learn
    from smtfb.pipeline.load import load
    from smtfb.pipeline.logs import join_log, recorder, simulate_log
    from smtfb.pipeline.parsing import ask, train_parser
    from smtfb.pipeline.train import train
    from smtfb.pipeline.tune import tune

_HOMES = {
    "Log": "learning.logs.reading",
    "adapt": "pipeline.adapt",
    "ask": "pipeline.parsing",
    "combine_parsers": "pipeline.combine",
    "demo": "pipeline.demo",
    "estimate": "pipeline.estimate",
    "extract": "pipeline.extract",
    "generate_pairs": "pipeline.generate",
    "import_database": "pipeline.databases",
    "join_log": "pipeline.logs",
    "learn": "pipeline.learn",
    "load": "pipeline.load",
    "open_database": "pipeline.databases",
    "recorder": "pipeline.logs",
    "score": "metrics.scoring",
    "simulate_log": "pipeline.logs",
    "train": "pipeline.train",
    "train_parser": "pipeline.parsing",
    "tune": "pipeline.tune",
}
__all__ = [
    "InputError",
    "Log",
    "adapt",
    "ask",
    "combine_parsers",
    "demo",
    "estimate",
    "extract",
    "generate_pairs",
    "import_database",
    "join_log",
    "learn",
    "load",
    "open_database",
    "recorder",
    "score",
    "simulate_log",
    "train",
    "train_parser",
    "tune",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'smtfb' has no attribute {name!r}")
    return getattr(import_module(f"smtfb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
