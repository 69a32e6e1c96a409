import pytest

import smtfb
from smtfb.errors import InputError
from smtfb.learning.examples import Example
from smtfb.pipeline.adapt import adapt_in_folds
from smtfb.text.lines import TextFile

NEW = {"der rat prüft den zwiebelturm .": "the council examines the onion dome ."}
POST_EDIT = {"der rat kennt diese bevölkerung .": "the council knows this population ."}


def adapted(model, pairs, output):
    return smtfb.adapt(model, source=list(pairs), target=list(pairs.values()), output=output)


def right(model, folder, stem):
    outputs = model.translate(list(TextFile(folder / f"{stem}.de")))
    return sum(map(str.__eq__, outputs, TextFile(folder / f"{stem}.en")))


def test_new_words_and_post_edits_add_up(demo_files, tmp_path):
    model, both = smtfb.load(demo_files / "translator"), NEW | POST_EDIT
    assert not set(model.translate(list(both))) & set(both.values())
    twice = adapted(adapted(model, NEW, tmp_path / "once"), POST_EDIT, tmp_path / "twice")
    assert twice.translate(list(both)) == list(both.values())
    assert "onion dome" in twice.translate("die kommission kennt den zwiebelturm .")
    assert twice.decode("zwiebelturm").unknown_words == 0
    assert twice.manifest.settings["language_models"] == 2
    assert right(twice, demo_files, "general-dev") >= right(model, demo_files, "general-dev") - 5


def test_the_command_generalises_without_tuning(run, demo_files, tmp_path):
    run(
        "adapt",
        "translator",
        "--source",
        "train.de",
        "--target",
        "train.en",
        "--output",
        tmp_path / "m",
        cwd=demo_files,
    )
    assert right(smtfb.load(demo_files / "translator"), demo_files, "test") < 20
    assert right(smtfb.load(tmp_path / "m"), demo_files, "test") > 60


def test_exported_grammars_hold_the_new_rules(demo_files, tmp_path):
    smtfb.extract(adapted(demo_files / "translator", NEW, tmp_path / "m"), list(NEW), tmp_path / "g", compress=False)
    assert any("zwiebelturm" in rule and "AdaptedWords" in rule for rule in TextFile(tmp_path / "g" / "grammar.0"))


def test_an_example_is_tuned_under_a_model_that_has_not_seen_it(demo_files, tmp_path):
    examples = [
        Example(n, f"der rat prüft quelle{n % 7} .", (f"the council examines ziel{n % 7} .",)) for n in range(9)
    ]
    whole, stand_ins = adapt_in_folds(smtfb.load(demo_files / "translator"), examples, None, tmp_path, 1)
    for example in examples:
        assert whole.translate(example.source) == example.references[0]
        assert "ziel" not in stand_ins[example].translate(example.source)


def test_without_references_the_successes_are_taken_in(demo_files, tmp_path):
    feedback = {
        "answers": demo_files / "few.answers",
        "parser": demo_files / "parser",
        "database": demo_files / "facts.db",
    }
    model = demo_files / "translator"
    tuned = smtfb.tune(
        model, algo="ramp", source=demo_files / "few.de", **feedback, adapt=True, epochs=1, output=tmp_path / "m"
    )
    assert 5 <= tuned.manifest.settings["adapted"] <= 40


@pytest.mark.parametrize(
    ("model", "source", "target", "message"),
    [
        ("parser", ["a"], ["b"], "smtfb parser train"),
        ("translator", ["a", "b"], ["b"], "2 lines but"),
        ("translator", [], [], "no pair"),
        ("translator", ["", "a " * 300], ["b", "b"], "no pair"),
    ],
)
def test_mistakes(demo_files, tmp_path, model, source, target, message):
    with pytest.raises(InputError, match=message):
        smtfb.adapt(demo_files / model, source=source, target=target, output=tmp_path / "m")
    assert not list(tmp_path.iterdir())
