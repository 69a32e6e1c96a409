"""Custom feature functions, from their one file to a tuned model."""

import sys
from importlib import invalidate_caches

import pytest

import smtfb
import smtfb.features
from smtfb._ext.features import FeatureFunctions
from smtfb.decoding.cdec import CdecSystem
from smtfb.decoding.cdec_config import CdecConfig
from smtfb.errors import InputError

GOVERNMENTS = """
NAMES = ("Count",)

def values(source, target):
    return {"Count": target.count("governments")}
"""
SOURCE, COUNT = "welche staaten fordern die reform ?", "Custom:governments:Count"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Adds a function's file, for this process and for those that it starts."""
    folder = tmp_path / "features"
    folder.mkdir()
    monkeypatch.setattr(smtfb.features, "__path__", [*smtfb.features.__path__, str(folder)])
    monkeypatch.setenv("SMTFB_FEATURES", str(folder))

    def install(name, code):
        (folder / f"{name}.py").write_text(code)
        sys.modules.pop(f"smtfb.features.{name}", None)
        invalidate_caches()

    return install


@pytest.fixture(scope="module")
def model(demo_files):
    return smtfb.load(demo_files / "translator")


def test_a_model_without_custom_weights_calls_no_python(model):
    assert type(model.decoder.functions) is FeatureFunctions


def test_an_output_has_the_sum_over_its_rules(model, install):
    install("governments", GOVERNMENTS)
    weighted = model.with_options(weights={**model.weights, COUNT: -0.25})
    plain = {found.output: found.score for found in model.kbest(SOURCE, 200)}
    listed = weighted.kbest(SOURCE, 10)
    assert {found.features.get(COUNT, 0) for found in listed} >= {0, 1}
    for found in listed:
        count = found.output.split().count("governments")
        assert found.features.get(COUNT, 0) == count
        assert found.score == pytest.approx(plain[found.output] - 0.25 * count, abs=1e-4)


@pytest.mark.parametrize(("algo", "features"), [("mert", "governments"), ("rampion", "dense,governments")])
def test_tuning_gives_it_a_weight_that_the_model_keeps(model, install, run, tmp_path, monkeypatch, algo, features):
    install("governments", GOVERNMENTS)
    sources = [f"welche staaten {verb} die reform ?" for verb in ("fordern", "brauchen", "kritisieren")]
    references = [output.replace("governments", "states") for output in model.translate(sources)]
    assert references != model.translate(sources)
    texts = {"source": sources, "reference": [references]}
    tuned = smtfb.tune(model, algo=algo, features=features, **texts, held_out=0, output=tmp_path / "tuned", jobs=1)
    assert tuned.weights[COUNT] != 0
    listed = run("translate", tuned.folder, "--kbest", 10, stdin=SOURCE).stdout.splitlines()
    assert {("governments " in line, f"{COUNT}=" in line) for line in listed} == {(True, True), (False, False)}
    monkeypatch.delenv("SMTFB_FEATURES")
    assert "no feature function 'governments'" in run("translate", tuned.folder, stdin=SOURCE, code=2).stderr


def test_a_cdec_configuration_names_it(tmp_path):
    rules = ["[X] ||| a ||| p", "[X] ||| b ||| q", "[X] ||| [X,1] de [X,2] ||| [1] [2]"]
    (tmp_path / "grammar").write_text("\n".join([*rules, "[X] ||| [X,1] de [X,2] ||| [2] of [1]"]))
    config = CdecConfig.read([f"grammar={tmp_path / 'grammar'}", "feature_function=reordering"])
    ((_, result),) = CdecSystem(config, ["Custom:reordering:Swap 2"]).decode(["a de b"], 2)
    assert [(found.output, found.score) for found in result.hypotheses] == [("q of p", 2), ("p q", 0)]
    assert result.hypotheses[0].features == {"Custom:reordering:Gaps": 3, "Custom:reordering:Swap": 1}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def values(source, target", "cannot be loaded: SyntaxError"),
        ("NAMES = ('A',)", "cannot be loaded: .*values"),
        ("NAMES = 'AB'\nvalues = dict", "NAMES must be a tuple"),
        ("NAMES = ('a=b',)\nvalues = dict", "NAMES must be a tuple"),
        ("NAMES = [f'A{n}' for n in range(10_001)]\nvalues = dict", "shorten NAMES"),
        ("NAMES = ('A',)\nvalues = lambda *_: {'B': 1}", r"odd\.py failed on the rule .*B=1 is not one of NAMES"),
        ("NAMES = ('A',)\nvalues = lambda *_: {'A': float('nan')}", "A=nan"),
        ("NAMES = ('A',)\nvalues = lambda source, _: {'A': 1 / ('staaten' not in source)}", "staaten.*ZeroDivision"),
    ],
)
def test_a_faulty_file_is_named(model, install, code, message):
    install("odd", code)
    with pytest.raises(InputError, match=message):
        model.with_functions(["odd"]).translate(SOURCE)


@pytest.mark.parametrize(("kind", "message"), [("translator", "only reordering"), ("parser", "is for translators")])
def test_a_function_that_cannot_be_had_is_refused(demo_files, tmp_path, kind, message):
    with pytest.raises(InputError, match=message):
        smtfb.tune(demo_files / kind, algo="mert", features="reorder", source=["a"], output=tmp_path / "tuned")
