import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _shared(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"needs the public files in ../shared/{name}")
    return SHARED / name


@pytest.fixture(scope="session")
def data():
    """The public corpora."""
    return _shared("data")


@pytest.fixture(scope="session")
def reference():
    """The peers' outputs and test files."""
    return _shared("reference")


@pytest.fixture(scope="session")
def run():
    """Runs `smtfb ARGS` in a process of its own and checks its exit code. Its stdout and stderr are text."""

    def run(*args, stdin="", code=0, cwd=None):
        given = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run([sys.executable, "-m", "smtfb", *map(str, args)], input=given, capture_output=True, cwd=cwd)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
