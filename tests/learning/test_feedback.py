import shlex
import sys

import pytest

from smtfb.errors import InputError, ResumableError
from smtfb.learning.command import CommandFeedback
from smtfb.learning.examples import Example, hold_out
from smtfb.learning.feedback import FunctionFeedback
from smtfb.learning.journal import Journal

EXAMPLE = Example(0, "Größe\u2028?")

PROGRAM = """
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    output = request["output"]
    print(os.getpid(), output[:9], file=open(sys.argv[1], "a"), flush=True)
    if output.startswith("crash") or (output == "flaky" and len(open(sys.argv[1]).readlines()) == 1):
        sys.exit(1)
    reply = json.dumps({"reward": request["source"] == "Größe\\u2028?"})
    print(output[4:] if output.startswith("say ") else reply, flush=True)
"""


@pytest.fixture
def command(tmp_path):
    (tmp_path / "judge.py").write_text(PROGRAM, "utf-8")
    feedback = CommandFeedback(shlex.join([sys.executable, str(tmp_path / "judge.py"), str(tmp_path / "asked")]), 60)
    with feedback.in_use(tmp_path):
        yield feedback


def test_one_process_is_asked_once_for_each_output(command, tmp_path):
    assert [command.reward(EXAMPLE, output) for output in ("a", "say 0.25", "a", "say null")] == [1, 0.25, 1, None]
    asked = (tmp_path / "asked").read_text().splitlines()
    assert len(asked) == 3
    assert len({line.split()[0] for line in asked}) == 1


def test_a_crash_is_no_verdict(command, tmp_path):
    assert command.reward(EXAMPLE, "crash") is None
    assert command.score([EXAMPLE] * 2, [command.outcome(EXAMPLE, text) for text in ("crash", "a")]) == 100
    assert len((tmp_path / "feedback0.jsonl").read_text().splitlines()) == 1


def test_a_crash_is_tried_again(command):
    assert command.reward(EXAMPLE, "flaky") == 1


def test_a_program_that_is_down_ends_the_run(command):
    with pytest.raises(ResumableError, match="no reply for 3 outputs"):
        list(map(command.reward, [EXAMPLE] * 3, ["crash 1", "crash 2", "crash 3"]))


@pytest.mark.parametrize("reply", ["hello", "2", "NaN", '"1"', '{"score": 1}', "[1]", "", "[" * 5000])
def test_a_bad_reply(command, reply):
    with pytest.raises(ResumableError, match="reply like"):
        command.reward(EXAMPLE, f"say {reply}")


@pytest.mark.parametrize("program", ["sleep 100; echo 1", "head -n 1 >/dev/null; sleep 100; echo 1"])
def test_a_program_that_does_not_read_or_reply_in_time_gives_no_verdict(tmp_path, caplog, program):
    feedback = CommandFeedback(program, 0.1)
    with feedback.in_use(tmp_path):
        assert feedback.reward(EXAMPLE, "x" * 10**6) is None
    assert "took over 0.1 s" in caplog.text


@pytest.mark.parametrize("reward", [-0.1, 2, float("nan"), "1", [1], 10**400])
def test_a_function_s_bad_reward(reward):
    with pytest.raises(InputError, match="a number from 0 to 1"):
        FunctionFeedback(lambda _source, _output: reward).reward(EXAMPLE, "a")


def test_a_journal_survives_a_cut_off_line(tmp_path):
    path, calls = tmp_path / "journal", []

    def opened():
        journal = Journal(lambda text: calls.append(text) or text.upper())
        journal.keep_in(path)
        return journal

    assert list(map(opened(), "aba")) == list("ABA")
    path.write_bytes(path.read_bytes()[:-3])
    assert list(map(opened(), "abc")) == list(map(opened(), "abc")) == list("ABC")
    assert calls == list("abbc")


def test_equal_sources_are_held_out_together():
    examples = [Example(line, str(line % 10)) for line in range(30)]
    kept, held = hold_out(examples, 0.2, 1)
    assert (len(kept), len(held)) == (24, 6)
    assert not {example.source for example in kept} & {example.source for example in held}
