import gzip
import json
import shutil
import signal
import subprocess
import sys

import pytest
from filelock import FileLock

import smtfb
from runs import contents
from tiny import ODD_WORDS, PAIRS, corpus_options, write


def test_four_lines_are_enough(run, tmp_path):
    pairs = [("ein haus", "a house"), ("das haus", "the house"), ("ein buch", "a book"), ("das boot", "the boat")]
    options = corpus_options(tmp_path, pairs, links=False)
    run("train", *options, "--tokenized", "--output", tmp_path / "model")
    assert run("translate", tmp_path / "model", stdin="das buch\n").stdout == "the book\n"


def test_raw_text_comes_back_cased_and_spaced(tmp_path):
    pairs = [(de.capitalize().replace(" .", "."), en.capitalize().replace(" .", ".")) for de, en in PAIRS]
    model = smtfb.train(
        *map(list, zip(*pairs, strict=True)), tmp_path / "model", alignment=["0-0 1-1 2-2 3-3 4-4 5-5"] * 12
    )
    plain, decomposed = "Das größte McHaus’s ist hier.", "Das\u00a0gro\u0308ßte McHaus's ist hier."
    assert model.translate("Das alte Boot ist hier.") == "The old boat is here."
    assert model.translate(plain) == model.translate(decomposed) == "The largest McHaus's is here."


def test_text_in_the_other_form_names_the_option(run, tmp_path):
    assert "add --tokenized" in run("train", *corpus_options(tmp_path), "--output", tmp_path / "m", code=2).stderr
    assert not (tmp_path / "m.partial").exists()


def test_files_as_people_save_them_give_the_same_model(run, tmp_path):
    run("train", *corpus_options(tmp_path), "--tokenized", "--output", tmp_path / "clean")
    for name in "train.de", "train.en", "train.links":
        text = (tmp_path / name).read_text("utf-8").replace("\n", "\r\n").removesuffix("\r\n")
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    options = ["--source", "train.de.gz", "--target", "train.en.gz", "--alignment", "train.links.gz"]
    run("train", *options, "--tokenized", "--output", "saved", cwd=tmp_path)
    assert contents(tmp_path / "saved") == contents(tmp_path / "clean")


def test_the_same_bytes_for_any_number_of_threads(run, tmp_path):
    options = [*corpus_options(tmp_path, links=False), "--tokenized"]
    options += ["--dev-source", tmp_path / "train.de", "--dev-target", tmp_path / "train.en"]
    for jobs in 1, 3:
        run("train", *options, "--jobs", jobs, "--output", tmp_path / str(jobs))
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("train.en", ["one"], "has 12 lines but"),
        ("train.links", ["0-0"] * 11 + ["0-9"], "train.links, line 12"),
        ("train.links", ["0-0"], "has 1 lines"),
        ("train.de", [""] * 12, "is empty"),
    ],
)
def test_files_that_do_not_match(run, tmp_path, name, lines, message):
    options = corpus_options(tmp_path)
    write(tmp_path / name, lines)
    assert message in run("train", *options, "--tokenized", "--output", tmp_path / "model", code=2).stderr
    assert not list(tmp_path.glob("model*"))


def test_empty_and_long_pairs_are_skipped_and_counted(run, tmp_path):
    options = corpus_options(tmp_path, [("", "x"), ("lang " * 3000, "long"), *PAIRS], links=False)
    report = run("train", *options, "--tokenized", "--output", tmp_path / "model").stderr
    assert "skipped 1 of 14 pairs for an empty side" in report
    assert "skipped 1 of 14 pairs for a side of over 100 words" in report


def test_words_that_look_like_syntax_are_ordinary(run, tmp_path):
    pairs = [*PAIRS, *((f"das w{i} {word}", f"the {word} v{i}") for i, word in enumerate(ODD_WORDS))]
    run("train", *corpus_options(tmp_path, pairs), "--tokenized", "--output", tmp_path / "model")
    text, expected = ("".join(f"{pair[side]}\n" for pair in pairs[len(PAIRS) :]) for side in (0, 1))
    assert run("translate", tmp_path / "model", stdin=text).stdout == expected
    listed = run("translate", tmp_path / "model", "--kbest", 5, stdin=text).stdout.splitlines()
    assert {len(line.split(" ||| ")) for line in listed} == {4}

    run("lm", "--input", tmp_path / "train.en", "--output", tmp_path / "lm.arpa")
    functions = ["feature_function=WordPenalty", "feature_function=KLanguageModel lm.arpa"]
    write(tmp_path / "cdec.ini", ["add_pass_through_rules=true", "weights=model/weights", *functions])
    segments = run("extract", "model", "--output", "grammars", stdin=text, cwd=tmp_path).stdout
    assert segments == (tmp_path / "grammars/input.sgm").read_text("utf-8")
    decoded = run("decode", "--config", "cdec.ini", "--kbest", 5, stdin=segments, cwd=tmp_path).stdout.splitlines()
    scores = ([float(line.rpartition(" ")[2]) for line in lines] for lines in (decoded, listed))
    assert next(scores) == pytest.approx(next(scores), abs=1e-4)
    assert run("decode", "--config", "cdec.ini", stdin=segments, cwd=tmp_path).stdout == expected


def test_extract_leaves_a_line_out(run, tmp_path):
    options = corpus_options(tmp_path, [("einmal", "once"), *PAIRS])
    run("train", *options, "--tokenized", "--output", tmp_path / "model")
    for flags, present in ([], True), (["--leave-one-out"], False):
        run("extract", "model", "--input", "train.de", "--output", "out", "--force", *flags, cwd=tmp_path)
        assert (b"once" in gzip.decompress((tmp_path / "out/grammar.0.gz").read_bytes())) == present


def test_extract_needs_no_language_model(run, demo_files, tmp_path):
    model = shutil.copytree(demo_files / "translator", tmp_path / "model", ignore=shutil.ignore_patterns("lm1"))
    assert "lm1" in run("translate", model, code=2).stderr
    assert run("extract", model, "--output", tmp_path / "out", stdin="der rat").stdout.endswith(" der rat </seg>\n")


def test_given_language_models_are_copied_in(run, tmp_path):
    options = corpus_options(tmp_path)
    run("lm", "--order", 1, "--input", tmp_path / "train.en", "--output", tmp_path / "one.arpa")
    run("lm", "--order", 3, "--input", tmp_path / "train.en", "--output", tmp_path / "three.arpa.xz")
    given = ["--lm", tmp_path / "one.arpa", "--lm", tmp_path / "three.arpa.xz"]
    run("train", *options, *given, "--order", 3, "--tokenized", "--output", tmp_path / "model")
    for file in tmp_path.glob("*.*"):
        file.unlink()
    moved = shutil.move(tmp_path / "model", tmp_path / "moved")
    features = json.loads(run("translate", moved, "--json", stdin=PAIRS[0][0]).stdout)["features"]
    assert features["LanguageModel"] == pytest.approx(features["LanguageModel3"], abs=1e-4)
    assert features["LanguageModel2"] < features["LanguageModel"]
    assert str(tmp_path).encode() not in b"".join(contents(moved).values())


def test_an_output_that_exists(run, tmp_path):
    command = ["train", *corpus_options(tmp_path), "--tokenized", "--output"]
    run(*command, tmp_path / "model")
    assert "--force" in run(*command, tmp_path / "model", code=2).stderr
    run(*command, tmp_path / "model", "--force")
    assert "input" in run(*command, tmp_path, "--force", code=2).stderr
    assert "not written by smtfb" in run(*command, write(tmp_path / "notes", ["mine"]), "--force", code=2).stderr
    (tmp_path / "busy.partial").mkdir()
    with FileLock(tmp_path / "busy.partial/lock"):
        assert "another run" in run(*command, tmp_path / "busy", code=2).stderr


INTERRUPTED = """
import os, runpy, signal, sys
checkpoint, signals = sys.argv.pop(1), [int(sys.argv.pop(1))]
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
def interrupt_once(event, _):
    if event == "open" and signals and os.path.exists(checkpoint):
        signal.raise_signal(signals.pop())
sys.addaudithook(interrupt_once)
runpy.run_module("smtfb", run_name="__main__")
"""
"""Runs smtfb, which gets a signal when it next opens a file after writing a checkpoint."""


@pytest.mark.parametrize(("interruption", "code"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_an_interrupted_run_resumes(run, tmp_path, interruption, code):
    command = ["train", *corpus_options(tmp_path, links=False), "--tokenized", "--output"]
    when = [tmp_path / "model.partial/checkpoints/untuned/lm1", str(interruption.value)]
    assert subprocess.call([sys.executable, "-c", INTERRUPTED, *when, *command, tmp_path / "model"]) == code
    assert not (tmp_path / "model").exists()
    assert "order" in run(*command, tmp_path / "model", "--order", 2, code=2).stderr
    assert "resuming" in run(*command, tmp_path / "model").stderr
    run(*command, tmp_path / "whole")
    assert contents(tmp_path / "model") == contents(tmp_path / "whole")
