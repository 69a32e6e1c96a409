"""Against cdec's own outputs."""

import math
from collections import defaultdict
from dataclasses import replace

import pytest

from brute_force import same_features
from smtfb._ext.inside_outside import Distribution
from smtfb.decoding.cdec import CdecSystem
from smtfb.decoding.cdec_config import CdecConfig
from smtfb.decoding.cdec_input import read_segment
from smtfb.text.lines import TextFile


def lists(lines):
    """By id, each entry's output, features and score."""
    found = defaultdict(list)
    for line in lines:
        identifier, output, features, score = line.split(" ||| ")
        named = {name: float(value) for name, value in (feature.split("=") for feature in features.split())}
        found[identifier].append((output, named, float(score)))
    return found


@pytest.fixture
def multi30k(reference):
    return reference / "cdec/multi30k"


def decode(run, folder, ini, *options):
    return run("decode", "--config", ini, "--weights", "weights", "--input", *options, cwd=folder).stdout.splitlines()


def test_exact_search_gives_the_same_scores_in_order(run, multi30k):
    ours = lists(decode(run, multi30k, "no-lm.ini", "test20.sgm", "--kbest", 100, "--all-derivations"))
    theirs = lists(TextFile(multi30k / "test20.no-lm.100best.gz"))
    assert ours.keys() == theirs.keys()
    for identifier, entries in theirs.items():
        assert [e[2] for e in ours[identifier]] == pytest.approx([e[2] for e in entries], abs=1e-4)


def test_with_a_language_model(run, multi30k):
    ours = lists(decode(run, multi30k, "cdec.ini", "test20.sgm", "--kbest", 100, "--pop-limit", 1000))
    compared = 0
    for identifier, entries in lists(TextFile(multi30k / "test20.pop1000.100best.gz")).items():
        assert ours[identifier][0][2] >= entries[0][2] - 1e-4
        by_output = {output: (features, score) for output, features, score in ours[identifier]}
        assert len(by_output) == len(entries)
        for output, features, score in entries:
            if output in by_output:
                assert by_output[output][0]["LanguageModel"] == pytest.approx(features["LanguageModel"], abs=2e-4)
                if abs(by_output[output][1] - score) < 1e-5:
                    assert same_features(by_output[output][0], features, 2e-4)
                    compared += 1
    assert compared > 1500


@pytest.mark.parametrize(("column", "pop_limit"), [(0, 200), (1, 1000)])
def test_best_scores_are_no_lower(multi30k, monkeypatch, column, pop_limit):
    monkeypatch.chdir(multi30k)
    system = CdecSystem(replace(CdecConfig.read("cdec.ini"), cubepruning_pop_limit=pop_limit), "weights")
    theirs = [float(line.split()[column]) for line in list(TextFile("test.best-scores.tsv"))[1:21]]
    for (_, result), score in zip(system.decode("test20.sgm"), theirs, strict=True):
        assert result.hypotheses[0].score >= score - 1e-4


@pytest.mark.parametrize("name", ["australia", "lattice", "multigram"])
def test_path_counts_of_the_system_tests(reference, monkeypatch, name):
    monkeypatch.chdir(reference / "cdec/system-tests" / name)
    system = CdecSystem(CdecConfig.read("cdec.ini"), "weights")

    def paths(segment):
        forest = system.decoder.forest(system.parse(segment), system.weights)
        return math.exp(Distribution(forest, system.weights, 0).log_partition)

    def gold(statistic):
        return [float(line.split()[1]) for line in TextFile("gold.statistics") if line.startswith(statistic)]

    segments = list(map(read_segment, TextFile("input.txt")))
    assert [paths(segment._replace(target=None)) for segment in segments] == pytest.approx(gold("-lm_paths"), rel=1e-5)
    assert [paths(segment) for segment in segments if segment.target] == pytest.approx(gold("constr_paths"))


def test_outputs_of_the_system_tests(run, reference):
    folder = reference / "cdec/system-tests"
    assert decode(run, folder / "multigram", "cdec.ini", "input.txt") == list(
        TextFile(folder / "multigram/gold.stdout")
    )
    ours = lists(decode(run, folder / "lattice", "cdec.ini", "input.txt"))
    for identifier, entries in lists(TextFile(folder / "lattice/gold.stdout")).items():
        assert [e[2] for e in ours[identifier]] == pytest.approx([e[2] for e in entries], rel=1e-5)
        for found, gold in zip(
            *(sorted(side, key=lambda e: e[0]) for side in (ours[identifier], entries)), strict=True
        ):
            assert found[0] == gold[0]
            assert same_features(found[1], gold[1])
