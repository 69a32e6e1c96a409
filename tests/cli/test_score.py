import json

import pytest


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold").write_bytes(b"\xef\xbb\xbf[a,b]\r\n[2]\r\n[c]\r\n[]")
    return tmp_path / "gold"


def test_json_has_one_object_per_output(run, gold):
    done = run(
        "score", "--metric", "answer-f1", "--reference", gold, "--json", "-", gold, stdin="[b,a]\n[2.0]\n\n[d]\n"
    )
    first, second = json.loads(done.stdout)
    assert (first["precision"], first["recall"], first["score"]) == pytest.approx((200 / 3, 50, 400 / 7))
    assert (first["p_value"], second["score"]) == (None, 100)
    assert second["p_value"] == pytest.approx(0.5, abs=0.02)
    assert first["mean"] == second["mean"] == pytest.approx(550 / 7)


def test_report_warns_of_tokenised_text(run, tmp_path):
    path = tmp_path / "text"
    path.write_text("the cat sat down .\n" * 20)
    done = run("score", "--reference", path, path)
    assert "bleu 100.00" in done.stdout
    assert "add --tokenized" in done.stderr
    assert run("score", "--tokenized", "--reference", path, path).stderr == ""


def test_unequal_lengths_exit_2(run, gold):
    assert "has 4 lines but standard input has 1" in run("score", "--reference", gold, "-", stdin="a\n", code=2).stderr
