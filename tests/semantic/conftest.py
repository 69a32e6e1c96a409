import pytest

import shops
import smtfb
from recipes import pairs


@pytest.fixture(scope="session")
def cook(tmp_path_factory):
    """A parser of the language `recipes`."""
    questions, parses = pairs(250, seed=1)
    output = tmp_path_factory.mktemp("cook") / "parser"
    return smtfb.train_parser(language="recipes", questions=questions, parses=parses, output=output, jobs=1)


@pytest.fixture(scope="session")
def shopper(tmp_path_factory):
    """A parser of the language `nlmaps`."""
    questions, parses = shops.training_pairs()
    output = tmp_path_factory.mktemp("shopper") / "parser"
    return smtfb.train_parser(language="nlmaps", questions=questions, parses=parses, output=output, jobs=1)
