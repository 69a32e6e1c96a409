"""The first cases of each fuzzing target."""

import pytest

from fuzzing import accepts
from fuzzing.targets import Targets

CASES = 40


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    return Targets(tmp_path_factory.mktemp("fuzzing"))


@pytest.mark.parametrize("name", Targets.NAMES)
def test_damaged_input_is_used_or_refused(targets, name):
    outcomes = {accepts(targets, name, number) for number in range(CASES)}
    assert outcomes == {True, False}, "the damage should be neither always harmless nor always fatal"
