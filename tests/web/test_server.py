"""`smtfb serve` as a process."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

import smtfb

CLIENTS = 20


def arguments(millbrook, log):
    return ["serve", "--parser", str(millbrook["parser"]), "--database", str(millbrook["database"]), "--log", str(log)]


@contextmanager
def started(millbrook, log):
    import httpx

    command = [sys.executable, "-m", "smtfb", *arguments(millbrook, log), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), process.stderr.read()
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


def test_no_acknowledged_judgement_is_lost_to_sigkill(millbrook, tmp_path):
    import httpx

    log, acknowledged, together = tmp_path / "log.jsonl", [], threading.Barrier(CLIENTS, timeout=60)

    def judge(client):
        reading = client.post("api/ask", json={"question": "How many hotels are there in Millbrook?"}).json()
        verdicts = {statement["claim"]: True for statement in reading["statements"]}
        client.post("api/feedback", json={"id": reading["id"], "verdicts": verdicts}).raise_for_status()
        acknowledged.append(reading["id"])

    def keep_judging(_):
        judge(client)
        together.wait()
        with suppress(httpx.TransportError):
            while True:
                judge(client)
                if len(acknowledged) >= 5 * CLIENTS:
                    process.kill()

    with started(millbrook, log) as (process, client), ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(keep_judging, range(CLIENTS)))
        assert process.wait() == -signal.SIGKILL
    with started(millbrook, log) as (process, client):
        judge(client)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert "Traceback" not in process.stderr.read()
    logged = [json.loads(line)["reading"] for line in log.read_bytes().splitlines()]
    assert len(logged) == len(set(logged))
    assert set(logged) >= set(acknowledged)
    assert len(acknowledged) > 5 * CLIENTS


def test_a_busy_port(site, run, millbrook, tmp_path):
    port = site.url.rstrip("/").rpartition(":")[2]
    assert "--port" in run(*arguments(millbrook, tmp_path / "other.jsonl"), "--port", port, code=2).stderr


def test_files_that_do_not_fit(serve, demo_files, millbrook):
    with pytest.raises(smtfb.InputError, match="--language nlmaps"):
        serve(parser=demo_files / "parser")
    before = millbrook["database"].read_bytes()
    with pytest.raises(smtfb.InputError, match="left alone"):
        serve(log=millbrook["database"])
    assert millbrook["database"].read_bytes() == before
