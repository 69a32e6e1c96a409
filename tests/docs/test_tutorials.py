"""Follows each tutorial as a reader would.

A block whose first line is `# name.ext` is saved as that file. In a `console` block, each `$ command` is run, and must
print the lines below it. There `...` stands for any text, and numbers may be a little off, as on another machine.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIALS = sorted((Path(__file__).parents[2] / "docs" / "tutorials").glob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
NUMBER = r"(\d+(?:\.\d+)?)"


def keeps_promise(printed, promised):
    pieces = re.split(NUMBER, promised.strip())
    pattern = NUMBER.join(re.escape(words).replace(re.escape("..."), ".*?") for words in pieces[::2])
    found = re.search(pattern, printed, re.DOTALL)
    return bool(found) and all(map(is_near, found.groups(), pieces[1::2]))


def is_near(number, promised):
    """Within a tenth of it, or five in its last digit."""
    last_digit = 10 ** -len(promised.partition(".")[2])
    return float(number) == pytest.approx(float(promised), rel=0.1, abs=5 * last_digit)


@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        ("start\nnew: 76 right\nmore\np = 0.000\n", True),
        ("new: 40 right\nmore\np = 0.000\n", False),
        ("new: 77 right\nmore\np = 0.060\n", False),
        ("new: 77 wrong\nmore\np = 0.000\n", False),
    ],
)
def test_promises_are_checked(printed, kept):
    assert keeps_promise(printed, "new: 77 right\n...\np = 0.000\n") == kept


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_tutorial(page, tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    promises = 0
    for kind, block in BLOCK.findall(page.read_text("utf-8")):
        if name := re.match(r"# (\w+\.\w+)\n", block):
            (tmp_path / name[1]).write_text(block, "utf-8")
        assert name or kind != "python", "a script without a name is never run"
        for command, promised in STEP.findall(block) if kind == "console" else ():
            shell = ["bash", "-o", "pipefail", "-c", f"exec 2>&1; {command}"]
            done = subprocess.run(shell, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
            assert done.returncode == 0, f"{command}\n{done.stdout}"
            assert keeps_promise(done.stdout, promised), f"{command}\n{done.stdout}"
            promises += bool(promised)
    assert promises
