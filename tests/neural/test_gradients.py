"""Batched, token-weighted gradients against a plain loop over single steps, and against finite differences."""

import numpy as np
import pytest

from recipes import pairs
from smtfb.learning.algorithms import ALGORITHMS
from smtfb.learning.counterfactual import estimators
from smtfb.learning.counterfactual.logbook import Logbook
from smtfb.learning.examples import Example
from smtfb.learning.logs.reading import as_log
from smtfb.learning.objective import Memory, Trial

torch = pytest.importorskip("torch")

from smtfb.neural import logged  # noqa: E402
from smtfb.neural.grid import Grid  # noqa: E402
from smtfb.neural.options import DEAD_END  # noqa: E402
from smtfb.neural.policy import NeuralPolicy  # noqa: E402

QUESTIONS = pairs(5, seed=7)[0]


@pytest.fixture
def policy(novice):
    policy = NeuralPolicy(novice)
    policy.network.double()
    return policy


def token_scores(policy, line, output):
    """One question, one token at a time: no padding, no batch, and no `Path`."""
    network, question = policy.network, policy.parser.question(line)
    options, encoded, grid = network.options, network.encode([question]), Grid.of(torch.tensor([1]))
    listed = [
        options.token(question, choice) if choice >= 4 else "" for choice in range(options.size + len(question.rows))
    ]
    state, chosen, position, used, scores = encoded.start[None], DEAD_END, options.constraints.start, False, []
    for token in output.split():
        read, overlapping = network.read_back(encoded, grid, torch.tensor([chosen]), torch.tensor([position.place]))
        state, used = network.decoder(read[None], state)[1], overlapping | used
        wanted = torch.tensor([list(position.wanted)], dtype=torch.float64)
        chosen = max(choice for choice, other in enumerate(listed) if other == token)
        scores.append(network.predict(encoded, grid, state[0], wanted, used)[0, chosen])
        position = options.constraints.after(position, token)
    return scores


def gradient(network, value):
    parts = torch.autograd.grad(value, list(network.parameters()), materialize_grads=True)
    return torch.cat([part.flatten() for part in parts]).numpy()


def hopes_and_fears(policy, algo):
    """The third output of each list succeeds."""
    examples, terms = [Example(number, line) for number, line in enumerate(QUESTIONS)], []
    for example in examples:
        listed = policy.candidates(example, 3)
        trial = Trial(example, listed, policy, lambda c, right=listed.outputs[2]: float(c.output == right), Memory())
        terms.append(ALGORITHMS[algo].objective()(trial))
    return examples, terms


@pytest.mark.parametrize("algo", ["ramp+t", "ramp-search"])
def test_a_ramp_gradient_equals_a_plain_loop(policy, algo):
    examples, terms = hopes_and_fears(policy, algo)
    total = 0
    for example, (hope, fear) in zip(examples, terms, strict=True):
        for sign, own, other in ((1, hope[0].output, fear[0].output), (-1, fear[0].output, hope[0].output)):
            for token, score in zip(own.split(), token_scores(policy, example.source, own), strict=True):
                if algo == "ramp-search" or token not in other.split():
                    total = total + sign * score
    expected = gradient(policy.network, total)
    assert abs(expected).max() > 0.1
    np.testing.assert_allclose(gradient(policy.network, policy.objective(examples, terms)), expected, atol=1e-9)


def test_the_gradient_equals_finite_differences(policy):
    examples, terms = hopes_and_fears(policy, "ramp+t")
    parameters = list(policy.network.parameters())
    start = torch.nn.utils.parameters_to_vector(parameters).detach()
    direction, values = torch.tensor(np.random.default_rng(1).normal(size=len(start))), []
    slope = gradient(policy.network, policy.objective(examples, terms)) @ direction.numpy()
    for step in (1e-7, -1e-7):
        torch.nn.utils.vector_to_parameters(start + step * direction, parameters)
        values.append(policy.objective(examples, terms).item())
    assert (values[0] - values[1]) / 2e-7 == pytest.approx(slope, rel=1e-5)


def test_the_gradient_of_dpm_t_equals_a_plain_loop(policy, tmp_path, monkeypatch):
    rng, parser = np.random.default_rng(1), policy.parser
    entries = [{"source": line, "output": parser.translate(line), "reward": 0} for line in QUESTIONS]
    entries.insert(1, {"source": "desserts", "output": "list(recipes(dessert, with('Unheard')))", "reward": 0})
    rewards = [rng.random(len(parser.read_output(entry["output"]).split())) for entry in entries]
    total = sum(
        reward * score / len(entries)
        for entry, listed in zip(entries, rewards, strict=True)
        if entry["source"] in QUESTIONS
        for reward, score in zip(
            listed, token_scores(policy, entry["source"], parser.read_output(entry["output"])), strict=True
        )
    )
    found = []
    monkeypatch.setattr(logged.Optimizer, "ascend", lambda _, value: found.append(gradient(policy.network, value)))
    monkeypatch.setattr(policy.network, "train", lambda *_: policy.network)  # Without dropout.
    with (tmp_path / "spool").open("w+b") as spool:
        learner = logged.LoggedNetwork(policy, Logbook(as_log(entries), "log", spool), 0.1, 1)
    assert np.isneginf(learner.score(np.arange(6), learning=True).log_probabilities).tolist() == [0, 1, 0, 0, 0, 0]
    assert learner.ascend(estimators.token_likelihood_slopes(rewards))
    np.testing.assert_allclose(found[0], gradient(policy.network, total), atol=1e-9)
