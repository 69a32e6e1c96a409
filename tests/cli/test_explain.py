import json
from collections import Counter

import pytest


@pytest.mark.parametrize(
    ("model", "line"), [("translator", "wie groß ist belond ?"), ("parser", "how large is belond ?")]
)
def test_the_rules_add_up_to_the_output(run, demo_files, model, line):
    shown = run("translate", demo_files / model, "--explain", "--json", "--kbest", 2, stdin=f"{line}\n\n").stdout
    *outputs, blank = map(json.loads, shown.splitlines())
    assert ([output["id"] for output in outputs], blank["id"], blank["rules"]) == ([0, 0], 1, [])
    for output in outputs:
        features = Counter()
        for rule in output["rules"]:
            features.update(rule["features"])
        assert {name: value for name, value in features.items() if value} == pytest.approx(output["features"])
        assert sum(rule["score"] for rule in output["rules"]) == pytest.approx(output["score"], abs=1e-3)


def test_the_text_shows_the_tree_and_the_features(run, demo_files):
    shown = run("translate", demo_files / "translator", "--explain", stdin="der rat belond\n").stdout
    assert shown.startswith("0 ||| the council belond\n")
    assert "[X] ||| belond ||| belond\n" in shown
    assert "PassThrough\n" in shown
