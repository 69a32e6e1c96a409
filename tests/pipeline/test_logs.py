import json
from datetime import date

import pytest
import sacrebleu

import smtfb
from smtfb import InputError, Log
from smtfb.learning.logs.appending import Appender
from tiny import write


@pytest.fixture(scope="module")
def model(demo_files):
    return smtfb.load(demo_files / "translator")


@pytest.fixture
def simulate(model, demo_files, tmp_path):
    def simulate(name, **options):
        texts = {"source": demo_files / "few.de", "reference": demo_files / "few.en"}
        smtfb.simulate_log(model, output=tmp_path / name, **(texts | options))
        return tmp_path / name

    return simulate


def test_a_deterministic_log_holds_the_best_outputs_and_their_bleu(simulate, model, demo_files):
    entries = list(Log(simulate("log.jsonl.gz")))
    sources, references = ((demo_files / f"few.{side}").read_text("utf-8").splitlines() for side in ("de", "en"))
    assert [(entry.output, entry.propensity) for entry in entries] == [(out, None) for out in model.translate(sources)]
    bleu = sacrebleu.BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
    for entry, reference in zip(entries, references, strict=True):
        longer = bleu.sentence_score(entry.output, [f"{reference} unmatched"]).score / 100
        assert entry.reward == pytest.approx(1 if entry.output == reference else longer)


def test_a_parser_is_rated_by_exact_match(demo_files, tmp_path):
    parser = smtfb.load(demo_files / "parser")
    questions, parses = ((demo_files / f"few.{side}").read_text("utf-8").splitlines()[:8] for side in ("en", "funql"))
    smtfb.simulate_log(
        parser, source=questions, reference=parses, output=tmp_path / "log", policy="stochastic", alpha=0.3
    )
    entries = list(Log(tmp_path / "log"))
    assert [entry.reward for entry in entries] == [e.output == gold for e, gold in zip(entries, parses, strict=True)]
    assert {entry.reward for entry in entries} == {0, 1}
    assert all(len(entry.token_rewards) == len(parser.read_output(entry.output).split()) for entry in entries)


@pytest.mark.parametrize("over", ["strings", "forest"])
def test_the_same_bytes_on_any_threads_and_after_an_interruption(simulate, monkeypatch, over):
    options = {"policy": "stochastic", "policy_over": over, "noise": 0.1, "scale": "stars"}
    whole, append, written = simulate("whole", jobs=1, **options).read_bytes(), Appender.append, []

    def interrupted(appender, fields):
        written.append(fields["id"])
        if len(written) == 10:
            with appender.path.open("ab") as stream:
                stream.write(b'{"id": 1')
            raise KeyboardInterrupt
        append(appender, fields)

    monkeypatch.setattr(Appender, "append", interrupted)
    with pytest.raises(KeyboardInterrupt):
        simulate("resumed", jobs=3, **options)
    with pytest.raises(InputError, match="differs in: seed"):
        simulate("resumed", seed=2, **options)
    assert simulate("resumed", jobs=2, **options).read_bytes() == whole
    assert written == [*range(1, 11), *range(10, 41)]
    assert simulate("other", seed=2, **options).read_bytes() != whole


def test_force_never_replaces_a_live_log(simulate, model, tmp_path):
    simulate(simulate("log").name, force=True)
    shown = smtfb.recorder(model, tmp_path / "live").translate("hallo")
    with pytest.raises(InputError, match="leaves it alone"):
        simulate("live", force=True)
    with pytest.raises(InputError, match="leaves it alone"):
        smtfb.join_log(tmp_path / "log", ratings=[{"id": 1, "reward": 1}], output=tmp_path / "live", force=True)
    assert [entry.fields["id"] for entry in Log(tmp_path / "live").all_entries()] == [shown.id]


def test_a_service_that_restarts_for_each_request_draws_afresh(model, demo_files, tmp_path):
    source = (demo_files / "few.de").read_text("utf-8").splitlines()[0]
    shown = [smtfb.recorder(model, tmp_path / "log", sample=True, alpha=1).translate(source) for _ in range(12)]
    assert len({request.id for request in shown}) == 12
    assert len({request.output for request in shown}) > 4
    with pytest.raises(InputError, match="add --sample"):
        smtfb.recorder(model, tmp_path / "log")


ENTRIES = [{"id": number, "source": "s", "output": f"o{number}", "user": "u"} for number in (1, 2, 3)]
RATINGS = ["Request;Stars", "1;1", "2;", "9;5", "1;4", "3;2,0"]
OPTIONS = {"columns": {"id": "Request", "reward": "Stars"}, "reward_range": (1, 5)}


@pytest.mark.parametrize(("repeats", "first"), [("mean", [0.375]), ("last", [0.75]), ("each", [0, 0.75])])
def test_joining(tmp_path, repeats, first):
    options = {"ratings": write(tmp_path / "ratings.csv", RATINGS), "repeats": repeats, **OPTIONS}
    counts = smtfb.join_log(ENTRIES, output=tmp_path / "joined", **options)
    assert counts._asdict() == {"rated": 2, "unrated": 1, "repeated": 1, "unknown": 1, "blank": 1}
    expected = [*(ENTRIES[0] | {"reward": reward} for reward in first), ENTRIES[1], ENTRIES[2] | {"reward": 0.25}]
    assert list(map(json.loads, (tmp_path / "joined").read_bytes().splitlines())) == expected
    smtfb.join_log(tmp_path / "joined", output=tmp_path / "again", **options)
    assert (tmp_path / "again").read_bytes() == (tmp_path / "joined").read_bytes()


@pytest.mark.parametrize(
    ("entries", "ratings", "message"),
    [
        (ENTRIES, [{"id": 7, "reward": 1}], "no id of the ratings, such as '7', is in the log"),
        (ENTRIES, [{"reward": 1}], "line 1: the rating has no id"),
        (ENTRIES, [{"id": 1, "stars": 1}], "--columns reward="),
        (ENTRIES, [{"id": 1, "reward": 4}], "line 1: .* --reward-range"),
        ([*ENTRIES, ENTRIES[0] | {"output": "x"}], [{"id": 1, "reward": 1}], "line 4: .* another output, on line 1"),
    ],
)
def test_a_join_that_cannot_be_right_writes_nothing(tmp_path, entries, ratings, message):
    with pytest.raises(InputError, match=message):
        smtfb.join_log(entries, ratings=ratings, output=tmp_path / "joined")
    assert not list(tmp_path.iterdir())


def test_ids_that_pandas_wrote_as_floats_still_match(tmp_path):
    ratings = write(tmp_path / "ratings.csv", ["id,reward", "7.0,1"])
    joined = smtfb.join_log([{"id": 7, "source": "a", "output": "b"}], ratings=ratings, output=tmp_path / "log")
    assert joined.rated == 1


def test_joining_keeps_fields_that_json_has_no_plain_form_for(tmp_path):
    entry = {"id": 1, "source": "a", "output": "b", "day": date(2018, 1, 2), "note": "\ud83d", "cost": float("inf")}
    smtfb.join_log([entry], ratings=[{"id": 1, "reward": 1}], output=tmp_path / "log")
    assert [joined.fields for joined in Log(tmp_path / "log")] == [entry | {"day": "2018-01-02", "reward": 1}]
