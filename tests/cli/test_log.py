import json

from smtfb import Log
from tiny import write


def test_from_live_outputs_to_a_rated_log(run, demo_files, tmp_path):
    first, second = (demo_files / "few.de").read_text("utf-8").splitlines()[:2]
    serve = "translate", demo_files / "translator", "--log", tmp_path / "live", "--sample"
    shown = json.loads(run(*serve, "--json", stdin=first).stdout)
    output, blank = run(*serve, "--with-ids", stdin=f"r 7\t{second}\n\n").stdout.splitlines()
    assert "line 1: with --with-ids" in run(*serve, "--with-ids", stdin=second, code=2).stderr
    ratings = write(tmp_path / "ratings.tsv", ["Id\tThumb, up or down", f"{shown['id']}\t-1", "r 7\t1"])
    reading = "--columns", "reward=Thumb, up or down", "--reward-range", "-1,1"
    run("log", "join", tmp_path / "live", "--ratings", ratings, *reading, "--output", tmp_path / "rated")
    entries = list(Log(tmp_path / "rated"))
    assert [(e.source, e.output, e.reward) for e in entries] == [(first, shown["output"], 0), (second, output, 1)]
    assert not blank
    assert all(entry.propensity and entry.fields["policy"]["over"] == "strings" for entry in entries)


def test_a_parse_is_logged_without_its_confidence(run, demo_files, tmp_path):
    question = (demo_files / "few.en").read_text("utf-8").splitlines()[0]
    shown = run("parse", demo_files / "parser", "--log", tmp_path / "live", "--confidence", stdin=question).stdout
    assert [entry.output for entry in Log(tmp_path / "live").all_entries()] == shown.split("\t")[:1]


def test_simulating_skips_blank_and_long_lines(run, demo_files, tmp_path):
    texts = "--source", write(tmp_path / "de", ["", "a b c", "a"]), "--reference", write(tmp_path / "en", "aaa")
    done = run("log", "simulate", demo_files / "translator", *texts, "--max-length", 2, "--output", tmp_path / "log")
    assert "line 2: 3 words" in done.stderr
    assert [entry.fields["id"] for entry in Log(tmp_path / "log")] == [3]
