"""Every command reads its files alike. A word in capitals stands for a file of that name."""

import gzip
from pathlib import Path

import pytest

import smtfb
from runs import contents
from smtfb.cli.main import smtfb as command_line
from smtfb.text.lines import LONGEST_LINE
from tiny import ODD_WORDS, write

LINE_BY_LINE = [
    "translate translator --input DE",
    "translate translator --input DE --raw",
    "extract translator --input DE --output out",
    "decode --config CONFIG --weights WEIGHTS --input DE",
    "parse parser --input EN",
    "execute facts.db --input PARSES",
]
PARALLEL = [
    "train --source DE --target EN --tokenized --output out",
    "align --source DE --target EN",
    "adapt translator --source DE --target EN --output out",
    "tune translator --algo mira --epochs 1 --held-out 0 --source DE --reference EN --output out",
    "tune translator --algo rebol --epochs 1 --held-out 0 --kbest 5 --source DE --reference EN --parser parser"
    " --answers ANSWERS --database facts.db --output out",
    "log simulate translator --source DE --reference EN --output out",
    "learn translator --log LOG --algo ips --epochs 1 --dev-source DE --dev-reference EN --output out",
    "parser train --language geoquery --questions EN --parses PARSES --output out",
    "score --reference EN DE",
]
COMMANDS = [
    *LINE_BY_LINE,
    *PARALLEL,
    "lm --input EN --output out",
    "log join log.jsonl --ratings RATINGS --reward-range 1,5 --output out",
    "estimate translator --log LOG --resamples 20",
    "database import FACTS --output out",
]
LINES = 12


@pytest.fixture(scope="module")
def texts(demo_files, tmp_path_factory):
    ends = {"DE": "de", "EN": "en", "PARSES": "funql", "ANSWERS": "answers"}
    texts = {name: (demo_files / f"few.{end}").read_text("utf-8").splitlines()[:LINES] for name, end in ends.items()}
    log = tmp_path_factory.mktemp("log") / "log.jsonl"
    model = demo_files / "translator"
    smtfb.simulate_log(model, source=texts["DE"], reference=texts["EN"], policy="stochastic", output=log)
    files = {"LOG": log, "WEIGHTS": model / "weights", "FACTS": demo_files / "facts.pl"}
    texts |= {name: path.read_text("utf-8").splitlines() for name, path in files.items()}
    texts["RATINGS"] = ["id;reward;Prüfer", "1;4,5;Jörg", "2;1;Jörg"]
    texts["CONFIG"] = ["formalism=scfg", "add_pass_through_rules=true"]
    return texts


@pytest.fixture
def outcome(texts, demo_files, tmp_path, monkeypatch, capsysbinary):
    """Runs a command among the clean files, and returns what it printed and wrote."""
    monkeypatch.chdir(tmp_path)
    for name in "translator", "parser", "facts.db":
        Path(name).symlink_to(demo_files / name)
    for name, lines in {**texts, "log.jsonl": texts["LOG"]}.items():
        write(Path(name), lines)

    def outcome(command):
        command_line.main([*command.split(), *["--force"] * ("--output" in command)], standalone_mode=False)
        out = Path("out")
        written = out.read_bytes() if out.is_file() else contents(out)
        if out.is_dir():
            written = {path: content for path, content in written.items() if path.stem != "history"}
        return capsysbinary.readouterr().out, written

    return outcome


def files_of(command):
    return [Path(word) for word in command.split() if word.isupper()]


@pytest.mark.parametrize("command", COMMANDS)
def test_files_as_windows_saves_them_give_the_same_result(outcome, texts, command):
    clean = outcome(command)
    for file in files_of(command):
        file.write_bytes(gzip.compress("\r\n".join(texts[file.name]).encode("utf-16")))
    assert outcome(f"{command} --encoding utf-16") == clean


@pytest.mark.parametrize("command", COMMANDS)
def test_a_line_that_cannot_be_read_is_named(outcome, command):
    for file in files_of(command):
        first, rest = (clean := file.read_bytes()).split(b"\n", 1)
        for start, problem in (b"\xe4 ", "not UTF-8 .* --encoding"), (b"a" * LONGEST_LINE, "the line has over"):
            file.write_bytes(first + b"\n" + start + rest)
            with pytest.raises(smtfb.InputError, match=f"{file}, line 2: {problem}"):
                outcome(command)
        file.write_bytes(clean)
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("command", PARALLEL)
def test_files_of_unequal_length_are_refused_with_both_counts(outcome, texts, command):
    write(Path("EN"), texts["EN"][1:])
    with pytest.raises(smtfb.InputError, match=f"(?=.*EN has {LINES - 1})(?=.* has {LINES})"):
        outcome(command)


@pytest.mark.parametrize("command", PARALLEL)
def test_odd_lines_stop_no_run(outcome, texts, command):
    odd = [" ", " ".join(ODD_WORDS), "word " * 3000, "x" * 100_000]
    write(Path("DE"), [*odd, *texts["DE"][4:]])
    write(Path("EN"), [*texts["EN"][:-4], *odd])
    printed, written = outcome(command)
    assert printed or written


@pytest.mark.parametrize("command", LINE_BY_LINE)
def test_each_line_gets_one_line(outcome, texts, command):
    clean = outcome(command)[0].split(b"\n")
    for name in "DE", "EN", "PARSES":
        first, *others = texts[name]
        write(Path(name), [first.replace(" ", "\u2028", 1).replace(" ", "\r", 1), " \x0c", *others[1:]])
    first, blank, *others = outcome(command)[0].split(b"\n")
    assert [first, *others] == [clean[0], *clean[2:]]
    assert not blank or command.startswith("extract")


@pytest.mark.parametrize("command", [command for command in PARALLEL if "reference EN --" in command])
def test_references_that_are_all_blank_are_named(outcome, command):
    write(Path("EN"), [""] * LINES)
    with pytest.raises(smtfb.InputError, match="EN has no usable reference"):
        outcome(command)


def test_a_list_of_misspelt_file_names_is_not_taken_for_text(tmp_path):
    with pytest.raises(smtfb.InputError, match=r"cannot read data/a\.de"):
        smtfb.train(["data/a.de", "data/b.de"], ["data/a.en", "data/b.en"], tmp_path / "model")
