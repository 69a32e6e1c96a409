"""Feedback, through the API."""

import pytest

import smtfb
import town
from smtfb.learning.logs.reading import Log

QUESTION = "How many hotels are there in Millbrook?"
MUSEUMS = "query(nwr(keyval('tourism','museum')),qtype(count))"


def test_each_kind_of_feedback_is_an_entry(site, millbrook):
    reading = site.ask(f" {QUESTION}\n")
    verdicts = {statement["claim"]: statement["kind"] != "POI(s)" for statement in reading["statements"]}
    for count, feedback in enumerate([{"helpful": False}, {"verdicts": verdicts}, {"parse": f" {MUSEUMS} "}], 1):
        assert site.post("feedback", id=reading["id"], **feedback) == {"saved": True}
        assert len(site.entries()) == count
    helpful, judged, expert = Log(site.log)
    assert {entry.source for entry in (helpful, judged, expert)} == {QUESTION}
    assert (helpful.output, helpful.reward, helpful.token_rewards) == (reading["parse"], 0, None)
    tokens = smtfb.load(millbrook["parser"]).read_output(judged.output).split()
    wrong = [token for token, reward in zip(tokens, judged.token_rewards, strict=True) if not reward]
    assert (judged.reward, wrong) == (0, ["nwr@1", "keyval@2", "tourism@0", "hotel@s"])
    assert {each["claim"]: each["right"] for each in judged.fields["statements"]} == verdicts
    assert (expert.output, expert.reward, set(expert.token_rewards)) == (MUSEUMS, 1, {1})


def test_feedback_names_only_what_the_server_has_shown(site):
    identifier = site.ask(QUESTION)["id"]
    site.post("feedback", 404, id="invented", helpful=True)
    for bad in (
        {},
        {"helpful": "yes"},
        {"helpful": True, "parse": MUSEUMS},
        {"helpful": True, "output": MUSEUMS},
        {"verdicts": {}},
        {"verdicts": {"north": True}},
        {"parse": ""},
    ):
        site.post("feedback", 422, id=identifier, **bad)
    assert (
        "column 1: nlmaps does not allow" in site.post("feedback", 422, id=identifier, parse="query(rubbish)")["error"]
    )
    site.post("feedback", 422, id=site.ask(QUESTION, parse=MUSEUMS)["id"], helpful=True)
    site.post("feedback", 422, id=site.ask("Clock Tower")["id"], helpful=True)
    assert site.entries() == []


def test_a_repeated_request_is_logged_once(site):
    identifier = site.ask(QUESTION)["id"]
    site.post("feedback", id=identifier, helpful=True)
    site.post("feedback", 409, id=identifier, helpful=True)
    assert len(site.entries()) == 1


def test_where_the_user_is_stays_out_of_the_log(site, capfd):
    reading = site.ask("Which of the hotels is closest to me?", location=town.INSIDE, area="Millbrook")
    assert reading["answer"]["text"] == "Grand Hotel"
    site.post("feedback", id=reading["id"], verdicts={each["claim"]: True for each in reading["statements"]})
    written = site.log.read_text() + "".join(capfd.readouterr())
    assert "closest to me" in written
    assert not [secret for secret in ("50.005", "8.006", "Millbrook", "Grand", "127.0.0.1") if secret in written]


def test_feedback_that_cannot_be_written_is_not_acknowledged(site):
    identifier = site.ask(QUESTION)["id"]
    site.log.unlink()
    site.log.mkdir()
    assert str(site.log) not in site.post("feedback", 503, id=identifier, helpful=True)["error"]
    site.log.rmdir()
    site.post("feedback", id=identifier, helpful=True)
    assert len(site.entries()) == 1


def test_judges_walk_through_a_list_across_restarts(serve, tmp_path):
    questions = [QUESTION, "Where are the parks?", "Name the museums?"]
    (tmp_path / "list").write_bytes("\ufeff{0}\r\n\r\n {1}\r\n{0}\r\n{2}".format(*questions).encode())
    site = serve(questions=tmp_path / "list")
    assert [site.post("next")["question"] for _ in range(4)] == [*questions, QUESTION]
    site.post("feedback", id=site.ask(questions[1])["id"], helpful=True)
    assert site.post("next") == {"question": questions[2], "judged": 1, "total": 3}
    site = serve(questions=tmp_path / "list")
    for question in questions[::2]:
        assert site.post("next")["question"] == question
        site.post("feedback", id=site.ask(question)["id"], helpful=False)
    assert site.post("next") == {"question": None, "judged": 3, "total": 3}


@pytest.mark.usefixtures("millbrook")
def test_the_least_recently_used_exchange_is_forgotten():
    from smtfb.web.exchanges import Exchange, Exchanges, Refusal

    exchanges, (first, second, third) = Exchanges(most=2), (Exchange("q", "q", "", "parser") for _ in range(3))
    exchanges.add(first)
    exchanges.add(second)
    assert exchanges[first.id] is first
    exchanges.add(third)
    assert exchanges[first.id] is first
    with pytest.raises(Refusal, match="ask again"):
        exchanges[second.id]
