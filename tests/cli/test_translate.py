import json
import shutil
import subprocess
import sys

import pytest

import smtfb
from tiny import PAIRS, corpus_options, write


@pytest.fixture(scope="module")
def model(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("translator")
    run("train", *corpus_options(folder, PAIRS * 10), "--tokenized", "--output", folder / "model")
    return folder / "model"


def test_one_output_line_for_each_input_line(run, model):
    text = "\ufeffdas haus\r\n\n \t\ndas\rbuch\u2028ist\x85hier\x0c.\x0b\ndas boot"
    assert run("translate", model, stdin=text).stdout == "the house\n\n\nthe book is here .\nthe boat\n"
    identifiers = [line.split()[0] for line in run("translate", model, "--kbest", 1, stdin=text).stdout.splitlines()]
    assert identifiers == list("01234")


def test_other_encodings_have_to_be_named(run, model):
    text = "das haus\ndas größte haus\n".encode("latin-1")
    error = run("translate", model, stdin=text, code=2).stderr
    assert "standard input, line 2" in error
    assert "--encoding" in error
    assert run("translate", model, "--encoding", "latin-1", stdin=text).stdout == "the house\nthe largest house\n"


@pytest.mark.parametrize(
    ("word", "translation"),
    [
        ("groesste", "largest"),
        ("grosste", "largest"),
        ("HAUS", "house"),
        ("hausboot", "house boat"),
        ("Cramond", "Cramond"),
    ],
)
def test_unknown_words_back_off_before_they_are_copied(model, word, translation):
    assert smtfb.load(model).translate(f"das {word}") == f"the {translation}"


def test_raw_text_for_a_tokenised_model(run, model):
    text = "Das alte Haus in McKirk ist hier.\n" * 20
    assert "--raw" in run("translate", model, stdin=text, code=2).stderr
    done = run("translate", model, "--raw", stdin=text)
    assert done.stdout == "The old house in McKirk is here.\n" * 20
    assert "unknown words: 40 of 160 (25.0%)" in done.stderr


def test_long_lines_are_named_and_the_rest_goes_on(run, model):
    giant = "x" * 2_000_000
    done = run("translate", model, stdin=f"das haus\n{'haus ' * 100_000}\n{giant}\ndas buch\n", code=2)
    assert done.stdout == f"the house\n\n{giant}\nthe book\n"
    assert "line 2: 100,000 words are more than --max-length 200" in done.stderr
    longest = " ".join([PAIRS[0][0]] * 333)
    lines = run("translate", model, "--max-length", 2000, "--kbest", 3, "--jobs", 2, stdin=longest).stdout.splitlines()
    assert lines[0].split(" ||| ")[1] == " ".join([PAIRS[0][1]] * 333)


def test_kbest_lists(run, model):
    weights = dict(smtfb.load(model).weights.items())
    lines = run("translate", model, "--kbest", 4, stdin="das alte haus").stdout.splitlines()
    assert len({line.split(" ||| ")[1] for line in lines}) == 4
    for _, _, features, score in (line.split(" ||| ") for line in lines):
        pairs = (feature.split("=") for feature in features.split())
        assert sum(weights[name] * float(value) for name, value in pairs) == pytest.approx(float(score), abs=1e-3)
    repeated = run("translate", model, "--kbest", 4, "--all-derivations", stdin="das alte haus").stdout.splitlines()
    assert {line.split(" ||| ")[1] for line in repeated} == {"the old house"}
    assert [h.output for h in smtfb.load(model).kbest("das alte haus", 4)] == [line.split(" ||| ")[1] for line in lines]


def test_the_same_bytes_for_any_number_of_threads(run, model):
    text = "".join(f"neu{i} {PAIRS[i % 12][0]} {PAIRS[i % 7][0]}\n" for i in range(150))
    assert len({run("translate", model, "--kbest", 20, "--jobs", jobs, stdin=text).stdout for jobs in (1, 4)}) == 1


def test_a_pipe_works_interactively(model):
    command = [sys.executable, "-m", "smtfb", "translate", model, "--jobs", "2", "--quiet"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, encoding="utf-8"
    ) as process:
        for source, target in PAIRS[:3]:
            print(source, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{target}\n"
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("lines", "code", "message"),
    [
        (["Glue 1", "# comment", "Glue=2"], 2, "line 3: 'Glue' has a weight already"),
        (["Glue nan"], 2, "line 1: 'Glue nan' is not a name and a finite number"),
        (["Glue 0,5"], 2, "line 1"),
        (["Glue 1 2"], 2, "line 1"),
        ([], 2, "holds no weights"),
        (["LangaugeModel 1"], 0, "did you mean LanguageModel?"),
    ],
)
def test_faulty_weights(run, model, tmp_path, lines, code, message):
    assert message in run("translate", model, "--weights", write(tmp_path / "w", lines), stdin="haus", code=code).stderr


def test_sparse_weights_switch_their_features_on(model):
    weights = {**dict(smtfb.load(model).weights.items()), "R:X:haus:haus": 100.0}
    assert smtfb.load(model, weights=weights).translate(["das haus"]) == ["the haus"]


def test_every_cut_off_or_changed_file_is_an_error(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    for file in [file for file in copy.rglob("*") if file.is_file()]:
        whole = file.read_bytes()
        changed = [whole[:-1] + bytes([whole[-1] ^ 1])] if file.suffix == ".npy" else []
        for content in b"", whole[: len(whole) // 2], *changed:
            file.write_bytes(content)
            with pytest.raises(smtfb.InputError):
                smtfb.load(copy)
        file.write_bytes(whole)
    assert smtfb.load(copy).translate("das haus") == "the house"


def test_folders_that_are_not_todays_models(run, model, tmp_path):
    assert "is not a model" in run("translate", tmp_path, code=2).stderr
    copy = shutil.copytree(model, tmp_path / "copy")
    manifest = json.loads((copy / "manifest.json").read_bytes())
    (copy / "manifest.json").write_text(json.dumps({**manifest, "version": 99}))
    assert "upgrade smtfb" in run("translate", copy, code=2).stderr


def test_help_loads_no_heavy_module():
    code = "import sys, smtfb.cli.main; print({'numpy', 'rich', 'scipy', 'sacremoses'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
