"""Runs that the machine stops. A limit on the size of files stands in for a full disk."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from runs import contents


def start(*args, **options):
    """With -B, since a limit on file sizes would leave cut-off bytecode in the install."""
    command = [sys.executable, "-B", "-m", "smtfb", *map(str, args), "--quiet"]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(
    ("command", "room"),
    [
        ("train --source few.de --target few.en --order 1 --tokenized", 2000),
        ("log simulate translator --source few.de --reference few.en", 3000),
    ],
)
def test_a_full_disk_is_one_message_and_the_run_resumes(run, demo_files, tmp_path, command, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    args = [*command.split(), "--output"]
    stopped = start(*args, tmp_path / "broken/out", cwd=demo_files, preexec_fn=limit)
    assert stopped.returncode == 1
    assert stopped.stderr.splitlines()[-2:] == [
        f"Error: {tmp_path}/broken/out: File too large",
        f"The work so far is kept in {tmp_path}/broken/out.partial; the same command resumes it.",
    ]
    assert "resuming" in run(*args, tmp_path / "broken/out", cwd=demo_files).stderr
    run(*args, tmp_path / "whole/out", cwd=demo_files)
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_results_that_cannot_be_written_are_one_message(demo_files):
    with Path("/dev/full").open("wb") as full:
        stopped = start("execute", "facts.db", "--input", "few.funql", cwd=demo_files, stdout=full)
    assert (stopped.returncode, stopped.stderr) == (1, "Error: No space left on device\n")


def test_a_closed_pipe_ends_a_run_quietly(demo_files):
    reader, writer = os.pipe()
    os.close(reader)
    stopped = start("translate", "translator", "--input", "few.de", "--jobs", 2, cwd=demo_files, stdout=writer)
    os.close(writer)
    assert (stopped.returncode, stopped.stderr) == (1, "")
