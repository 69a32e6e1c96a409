import json
import shutil
from statistics import fmean

import numpy as np
import pytest

import recipes
import shops
import smtfb
from runs import contents, interrupt_after
from smtfb.errors import InputError
from smtfb.semantic.nlmaps.statements import judged_fields, statements_of
from smtfb.storage.arrays import load_arrays, save_arrays

LODGES = {"tourism lodges": ("tourism", "lodge")}
BANKS = "Where are banks in Ashby?", shops.parse(("amenity", "bank"), "Ashby")


def accuracy(parser, questions, parses):
    return fmean(map(str.__eq__, parser.translate(questions), parses))


def written(path, *entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path


def form(parser, question, wrong):
    """The entry of someone who rejects the statements that hold the text `wrong`."""
    output = parser.translate(question)
    tree = parser.language.read(output)
    verdicts = {each.claim: wrong not in each.claim for each in statements_of(parser.language, tree)}
    return {"source": question, "output": output, **judged_fields(parser.language, tree, verdicts)}


def simulated(parser, path, questions, parses, **settings):
    smtfb.simulate_log(parser, source=questions, reference=[parses], output=path, jobs=1, **settings)
    return path


@pytest.fixture(scope="module")
def log(shopper, tmp_path_factory):
    """Some questions have a tag that the parser has never seen."""
    pairs = shops.pairs(120, 2, shops.KNOWN | LODGES)
    return simulated(shopper, tmp_path_factory.mktemp("log") / "log.jsonl", *pairs, statements=True)


def test_statements_teach_a_tag_that_no_entry_shows_and_b2s_does_not(shopper, log, tmp_path):
    lodges = shops.pairs(20, 3, LODGES)
    assert "'tourism','lodge'" not in log.read_text()
    taught, b2s = (smtfb.learn(shopper, log=log, algo=algo, output=tmp_path / algo) for algo in ("statements", "b2s"))
    assert [accuracy(parser, *lodges) for parser in (shopper, b2s, taught)] == [0, 0, 1]
    assert accuracy(taught, *shops.pairs(60, 4, shops.KNOWN | shops.RARE)) == 1


def test_one_no_changes_that_statement_and_nothing_else(shopper, tmp_path):
    question = "Count banks in Ashby"
    entry = form(shopper, question, "qtype")
    taught = smtfb.learn(shopper, log=written(tmp_path / "log", entry), output=tmp_path / "p")
    assert taught.translate(question) != entry["output"]
    assert taught.translate(question).startswith(entry["output"].partition("qtype")[0])
    assert accuracy(taught, *shops.pairs(60, 4)) == 1


@pytest.mark.parametrize("algo", ["statements", "b2s"])
def test_a_correction_brings_in_its_tag_and_its_name(shopper, tmp_path, algo):
    question, tag = "Where are inkers in Upper mill?", ("craft", "tattoo")
    rejection = {"source": question, "output": shopper.translate(question), "reward": 0}
    correction = {"source": question, "output": shops.parse(tag, "Upper Mill"), "reward": 1}
    taught = smtfb.learn(
        shopper, log=written(tmp_path / "log", rejection, correction), algo=algo, output=tmp_path / "p"
    )
    assert taught.translate("How many inkers are in Farrow?") == shops.parse(tag, "Farrow", "count")
    assert taught.translate("Where are banks in upper mill?") == shops.parse(("amenity", "bank"), "Upper Mill")
    assert accuracy(taught, *shops.pairs(60, 4)) == 1


def test_a_correction_is_never_held_out(shopper, log, tmp_path):
    question, parse = "Where are inkers in Ashby?", shops.parse(("craft", "tattoo"), "Ashby")
    entries = [*map(json.loads, log.read_text().splitlines()), {"source": question, "output": parse, "reward": 1}]
    taught = smtfb.learn(shopper, log=written(tmp_path / "log", *entries), held_out=0.9, output=tmp_path / "p")
    assert taught.translate(question) == parse


def test_slips_are_not_learnt(shopper, tmp_path):
    noisy = simulated(shopper, tmp_path / "log.jsonl", *shops.pairs(400, 6), statements=True, error_rate=0.1)
    verdicts = [each["right"] for line in noisy.read_text().splitlines() for each in json.loads(line)["statements"]]
    assert fmean(verdicts) == pytest.approx(0.9, abs=0.03)
    taught = smtfb.learn(shopper, log=noisy, held_out=0, epochs=1, output=tmp_path / "p")
    assert accuracy(taught, *shops.pairs(60, 4)) == 1


def test_token_rewards_serve_in_a_language_without_statements(cook, tmp_path):
    questions, parses = recipes.pairs(80, seed=5)
    questions = [question.replace("without", "with no") for question in questions]
    log = simulated(cook, tmp_path / "log.jsonl", questions[:50], parses[:50])
    taught = smtfb.learn(cook, log=log, output=tmp_path / "p")
    assert accuracy(cook, questions[50:], parses[50:]) < 0.9 < accuracy(taught, questions[50:], parses[50:])


def test_an_interrupted_run_resumes_to_the_same_bytes(shopper, log, tmp_path):
    questions, parses = shops.pairs(20, 7, shops.KNOWN | LODGES)
    given = {"log": log, "dev_source": questions, "dev_reference": [parses]}
    with pytest.raises(KeyboardInterrupt):
        smtfb.learn(shopper, output=tmp_path / "a", on_epoch=interrupt_after(1), **given)
    rows = []
    smtfb.learn(shopper, output=tmp_path / "a", on_epoch=rows.append, **given)
    whole = smtfb.learn(shopper, output=tmp_path / "b", jobs=2, **given)
    assert rows[0]["epoch"] == 2
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert whole.parts.calibration != shopper.parts.calibration


def test_a_log_that_does_harm_leaves_the_parser_as_it_was(shopper, tmp_path):
    lie = {"source": BANKS[0], "output": shops.parse(("craft", "tattoo"), "Ashby"), "reward": 1}
    dev = {"dev_source": [BANKS[0]], "dev_reference": [[BANKS[1]]]}
    kept = smtfb.learn(shopper, log=written(tmp_path / "log", *[lie] * 20), output=tmp_path / "p", **dev)
    assert kept.parts.automaton.fragments == shopper.parts.automaton.fragments
    assert kept.translate(BANKS[0]) == BANKS[1]


def test_an_older_folder_learns_and_its_child_learns_again_without_it(shopper, tmp_path):
    old = shutil.copytree(shopper.folder, tmp_path / "0")
    tables = json.loads(load_arrays(old / "tables")["json"].tobytes())
    del tables["groups"]
    shutil.rmtree(old / "tables")
    save_arrays(old / "tables", {"json": np.frombuffer(json.dumps(tables).encode(), np.uint8)})
    pairs = [
        (f"Where are {a} in Ashby?", shops.parse(("craft", b), "Ashby")) for a, b in [("inkers", "x"), ("smiths", "y")]
    ]
    for number, (question, parse) in enumerate(pairs):
        log = written(tmp_path / "log", {"source": question, "output": parse, "reward": 1})
        taught = smtfb.learn(tmp_path / str(number), log=log, output=tmp_path / str(number + 1))
        shutil.rmtree(tmp_path / str(number))
    assert accuracy(taught, *zip(*pairs, strict=True)) == 1


def test_empty_and_over_long_entries_are_skipped_and_counted(shopper, tmp_path, caplog):
    odd = [("", BANKS[1]), ("banks " * 300, BANKS[1]), (BANKS[0], ""), BANKS]
    log = written(tmp_path / "log", *({"source": source, "output": output, "reward": 1} for source, output in odd))
    assert smtfb.learn(shopper, log=log, output=tmp_path / "p").translate(BANKS[0]) == BANKS[1]
    assert "skipped 2 entries" in caplog.text


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"output": "query("}, "no parse of nlmaps"),
        ({"statements": "yes"}, "statements are a list"),
        ({"statements": [{"claim": "around"}]}, "statements are a list"),
        ({"statements": [{"claim": ["around"], "right": True}]}, "statements are a list"),
        ({"statements": [{"claim": "around", "right": True}]}, "makes no statement"),
        ({"token_rewards": [1, 0]}, "2 token_rewards, but the parse has 11"),
    ],
)
def test_a_bad_entry_is_named(shopper, tmp_path, fields, message):
    good = {"source": BANKS[0], "output": BANKS[1], "reward": 1}
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        smtfb.learn(shopper, log=written(tmp_path / "log", good, good | fields), output=tmp_path / "p")
    assert not (tmp_path / "p").exists()


def test_simulated_verdicts_compare_statements_with_the_gold_parse(shopper, tmp_path):
    gold = shops.parse(("amenity", "atm"), "Ashby")
    entry = json.loads(simulated(shopper, tmp_path / "log.jsonl", [BANKS[0]], [gold], statements=True).read_text())
    assert [each["right"] for each in entry["statements"]] == [True, False, True]
    assert (entry["reward"], entry["token_rewards"]) == (0, [1] * 5 + [0] * 4 + [1] * 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"error_rate": 0.1}, "add --statements"),
        ({"statements": True, "error_rate": float("nan")}, "from 0 to 0.5"),
        ({"statements": True, "noise": 0.1}, "give --error-rate"),
    ],
)
def test_noise_of_the_wrong_kind_is_refused(shopper, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        simulated(shopper, tmp_path / "log.jsonl", [BANKS[0]], [BANKS[1]], **settings)


def test_other_languages_have_no_statements_to_simulate(cook, tmp_path):
    with pytest.raises(InputError, match="leave out --statements"):
        simulated(cook, tmp_path / "log.jsonl", *recipes.pairs(2, seed=1), statements=True)


def test_a_log_of_one_kind_of_question_leaves_the_others_and_the_confidence_alone(shopper, tmp_path):
    pairs = shops.pairs(300, 8, {"banks": ("amenity", "bank")} | LODGES, {"How many {} are in {}?": "count"})
    varied = [f"{question[:-1]}{' now' * (number % 20)}" for number, question in enumerate(pairs[0])]
    log = simulated(shopper, tmp_path / "log.jsonl", varied, pairs[1], statements=True)
    taught = smtfb.learn(shopper, log=log, held_out=0.3, epochs=2, output=tmp_path / "p")
    assert accuracy(taught, *shops.pairs(60, 4)) == 1
    assert taught.parts.calibration == shopper.parts.calibration
    assert accuracy(taught, varied, pairs[1]) > accuracy(shopper, varied, pairs[1])


@pytest.mark.parametrize("algo", ["ips", "ips+r"])
def test_a_log_with_propensities_raises_the_rewarded_parses(cook, tmp_path, monkeypatch, algo):
    def guide_score(parser, entry):
        found = parser.force(parser.prepare(entry.source), parser.read_output(entry.output), parser.weights)
        return found.features(0).get("Guide", 0)

    monkeypatch.setattr("smtfb.learning.history.History.improved_by", lambda *_: True)
    questions, parses = recipes.pairs(60, seed=5)
    questions = [question.replace("without", "with no") for question in questions]
    sampling = {"policy": "stochastic", "policy_size": 4, "alpha": 0.3}
    log = simulated(cook, tmp_path / "log.jsonl", questions, parses, **sampling)
    taught = smtfb.learn(cook, log=log, algo=algo, epochs=1, output=tmp_path / "p")
    unmoved = smtfb.learn(cook, log=log, algo=algo, epochs=1, learning_rate=1e-9, output=tmp_path / "q")
    rewarded = [entry for entry in smtfb.Log(log) if entry.reward == 1]
    assert fmean(guide_score(taught, entry) - guide_score(unmoved, entry) for entry in rewarded) > 0
