import os
import re
import subprocess
import sys
import tempfile

import pytest

import smtfb


def test_the_demo_learns_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = smtfb.demo()
    assert result.after > result.before + 30
    assert all(change.before != change.after for change in result.changes)
    assert not list(tmp_path.iterdir())


def test_its_commands_repeat_it_and_a_user_s_files_stay(run, tmp_path):
    (tmp_path / "train.de").write_text("mine")
    (tmp_path / "demo-2").mkdir()
    shown, commands = run("demo", tmp_path).stdout.split("These commands repeat the demo:")
    assert (tmp_path / "train.de").read_text() == "mine"
    weights = (tmp_path / "demo-3" / "tuned" / "weights").read_bytes()
    script = f'smtfb() {{ "$PYTHON" -m smtfb "$@"; }}{commands}'
    again = subprocess.run(["sh", "-ec", script], env={**os.environ, "PYTHON": sys.executable}, capture_output=True)
    assert again.returncode == 0, again.stderr
    assert (tmp_path / "demo-3" / "tuned" / "weights").read_bytes() == weights
    assert re.search(r"([\d.]+) after", shown)[1] in again.stdout.decode()


def test_a_file_in_place_of_the_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(smtfb.InputError, match="choose another"):
        smtfb.demo(tmp_path / "file")
