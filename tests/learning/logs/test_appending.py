import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from smtfb import InputError
from smtfb.learning.logs.appending import Appender

WRITER = """
import sys
from smtfb.learning.logs.appending import Appender
log = Appender(sys.argv[1], durable=False).ready()
for number in range(50):
    log.append({"id": f"{sys.argv[2]}{number}", "text": "x" * 20000})
"""


def test_threads_and_processes_write_whole_lines(tmp_path):
    path = tmp_path / "log.jsonl"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, name]) for name in "ab"]
    log = Appender(path, durable=False).ready()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(log.append, ({"id": f"c{number}", "text": "é\n" * 9000} for number in range(50))))
    assert [writer.wait() for writer in writers] == [0, 0]
    ids = [json.loads(line)["id"] for line in path.read_bytes().splitlines()]
    assert sorted(ids) == sorted(f"{name}{number}" for name in "abc" for number in range(50))


@pytest.mark.parametrize("before", [b"", b'{"id": 1}\n'])
@pytest.mark.parametrize("tail", [b"{", b'{"text": "\xc3', b'{"text": "' + b"x" * 200_000], ids=len)
def test_a_cut_off_line_is_set_aside(tmp_path, before, tail):
    (path := tmp_path / "log.jsonl").write_bytes(before + tail)
    log = Appender(path).ready()
    log.append({"id": 2})
    assert path.read_bytes() == before + b'{"id": 2}\n'
    assert (tmp_path / "log.jsonl.cut").read_bytes() == tail + b"\n"


def test_a_whole_line_without_its_end_stays(tmp_path):
    (path := tmp_path / "log.jsonl").write_bytes(b'{"id": 1}')
    log = Appender(path).ready()
    log.append({"id": 2})
    assert path.read_bytes() == b'{"id": 1}\n{"id": 2}\n'


def test_a_log_can_be_rotated(tmp_path):
    log = Appender(path := tmp_path / "log.jsonl").ready()
    path.rename(tmp_path / "old.jsonl")
    log.append({"id": 2})
    assert path.read_bytes() == b'{"id": 2}\n'


def test_a_full_disk_leaves_no_half_line(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))\n"
    done = subprocess.run([sys.executable, "-Bc", limit + WRITER, tmp_path / "log", "a"], capture_output=True)
    assert b"File too large" in done.stderr
    assert [json.loads(line)["id"] for line in (tmp_path / "log").read_bytes().splitlines()] == ["a0", "a1"]


@pytest.mark.parametrize("name", ["corpus.en", "ratings.csv", "log.jsonl.gz"])
def test_other_files_are_left_alone(tmp_path, name):
    (tmp_path / name).write_bytes(b"no final newline")
    with pytest.raises(InputError, match="JSON Lines"):
        Appender(tmp_path / name).ready()
    assert (tmp_path / name).read_bytes() == b"no final newline"
