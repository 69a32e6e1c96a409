"""Hierarchical phrase-based translation that learns from feedback.

The functions here are imported when they are first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from smtfb.errors import InputError as InputError

if TYPE_CHECKING:
    from smtfb.learning.logs.reading import Log as Log
    from smtfb.metrics.scoring import score as score
    from smtfb.pipeline.adapt import adapt as adapt
    from smtfb.pipeline.ask import ask as ask
    from smtfb.pipeline.combine import combine_parsers as combine_parsers
    from smtfb.pipeline.databases import import_database as import_database
    from smtfb.pipeline.databases import open_database as open_database
    from smtfb.pipeline.demo import demo as demo
    from smtfb.pipeline.estimate import estimate as estimate
    from smtfb.pipeline.extract import extract as extract
    from smtfb.pipeline.generate import generate_pairs as generate_pairs
    from smtfb.pipeline.learn import learn as learn
    from smtfb.pipeline.load import load as load
    from smtfb.pipeline.logs import join_log as join_log
    from smtfb.pipeline.logs import recorder as recorder
    from smtfb.pipeline.logs import simulate_log as simulate_log
    from smtfb.pipeline.parsing import train_parser as train_parser
    from smtfb.pipeline.train import train as train
    from smtfb.pipeline.tune import tune as tune

_HOMES = {
    "Log": "learning.logs.reading",
    "adapt": "pipeline.adapt",
    "ask": "pipeline.ask",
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

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __all__ = ["InputError", *_HOMES]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'smtfb' has no attribute {name!r}")
        return getattr(import_module(f"smtfb.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
