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
        done = subprocess.run(
            [sys.executable, "-m", "smtfb", *map(str, args)], input=given, capture_output=True, cwd=cwd
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def demo_files(tmp_path_factory):
    """The demo's synthetic data, with an untuned `translator`, a `parser` and `facts.db`. Tests only read it."""
    import smtfb
    from smtfb.pipeline.demo_data import write_demo_data

    folder = tmp_path_factory.mktemp("demo")
    write_demo_data(folder)
    smtfb.train(folder / "general.de", folder / "general.en", folder / "translator", tokenized=True)
    pairs = {"questions": folder / "train.en", "parses": folder / "train.funql", "names": folder / "names.tsv"}
    smtfb.train_parser(language="geoquery", **pairs, output=folder / "parser")
    smtfb.import_database(folder / "facts.pl", folder / "facts.db")
    for end in ("de", "en", "funql", "answers"):
        (folder / f"few.{end}").write_bytes(b"".join((folder / f"train.{end}").read_bytes().splitlines(True)[:40]))
    return folder


@pytest.fixture(scope="session")
def tiny_map(tmp_path_factory):
    """The database of tests/tiny_map.py. Its source is `tiny.osm`, beside it."""
    pytest.importorskip("osmium")
    pytest.importorskip("shapely")
    import smtfb
    from tiny_map import xml

    folder = tmp_path_factory.mktemp("map")
    (folder / "tiny.osm").write_bytes(xml())
    return smtfb.import_database(folder / "tiny.osm", folder / "tiny.db")
