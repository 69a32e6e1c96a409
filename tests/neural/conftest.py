import pytest

import smtfb
from recipes import pairs


@pytest.fixture(scope="session")
def train_neural():
    """Trains a tiny neural parser of the language `recipes`."""
    pytest.importorskip("torch")
    from smtfb.neural.settings import NeuralSettings

    def train(output, count=200, epochs=10, **more):
        questions, parses = pairs(count, seed=1)
        settings = NeuralSettings(hidden_size=32, embedding_size=16, epochs=epochs, batch_size=16, learning_rate=0.01)
        given = {"questions": questions, "parses": parses, "settings": settings, "jobs": 1, **more}
        return smtfb.train_parser(language="recipes", backend="neural", output=output, **given)

    return train


@pytest.fixture(scope="session")
def neural(train_neural, tmp_path_factory):
    return train_neural(tmp_path_factory.mktemp("neural") / "parser")


@pytest.fixture(scope="session")
def novice(train_neural, tmp_path_factory):
    """One that has much left to learn."""
    return train_neural(tmp_path_factory.mktemp("novice") / "parser", count=40, epochs=5)
