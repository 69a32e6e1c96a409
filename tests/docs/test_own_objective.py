"""The objective that docs/extending.md shows."""

import json
import re
import runpy
from pathlib import Path

import pytest

import smtfb
from smtfb.text.lines import TextFile

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"


@pytest.fixture
def file(tmp_path):
    section = PAGE.read_text("utf-8").partition("## Add an objective")[2]
    (tmp_path / "shortest.py").write_text(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], "utf-8")
    return tmp_path / "shortest.py"


@pytest.fixture
def tune(demo_files, tmp_path):
    wanted = set(TextFile(demo_files / "few.en"))
    task = {"source": demo_files / "few.de", "feedback": lambda _, output: output in wanted, "held_out": 0, "epochs": 2}
    return lambda algo, name: smtfb.tune(demo_files / "translator", algo=algo, output=tmp_path / name, **task)


def test_it_learns_from_its_file_and_as_a_function(tune, file):
    tuned = tune(file, "file")
    first, *_, last = json.loads((tuned.folder / "history.json").read_text())["epochs"]
    assert last["score"] > first["score"]
    assert tune(runpy.run_path(str(file))["objective"], "function").weights.items() == tuned.weights.items()


def test_mistakes(tune, file):
    file.write_text("def other(trial): ...")
    for algo, message in (file, "must define a function"), ("absent.py", "there is none"), ("rampp", "one of mert"):
        with pytest.raises(smtfb.InputError, match=message):
            tune(algo, "tuned")
