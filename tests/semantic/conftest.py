import pytest

import smtfb
from recipes import pairs


@pytest.fixture(scope="session")
def cook(tmp_path_factory):
    """A parser of the language `recipes`."""
    questions, parses = pairs(250, seed=1)
    output = tmp_path_factory.mktemp("cook") / "parser"
    return smtfb.train_parser(language="recipes", questions=questions, parses=parses, output=output, jobs=1)
