import errno
import os

import pytest

from smtfb.errors import InputError
from smtfb.storage.outputs import check_output, replacing, whole_output


def interrupted(output, key):
    with pytest.raises(OSError, match="No space"), whole_output(output, key=key) as work:
        (work.checkpoints / "step").write_text("kept")
        work.result.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_leaves_no_result_and_the_run_resumes(tmp_path):
    interrupted(tmp_path / "out", {"seed": 1})
    assert not (tmp_path / "out").exists()
    with whole_output(tmp_path / "out", key={"seed": 1}) as work:
        assert not work.result.exists()
        work.result.write_text((work.checkpoints / "step").read_text())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "kept")]


def test_another_runs_checkpoints_stay_unless_forced(tmp_path):
    interrupted(tmp_path / "out", {"seed": 1, "epochs": 2})
    with (
        pytest.raises(InputError, match=r"differs in: seed\."),
        whole_output(tmp_path / "out", key={"seed": 2, "epochs": 2}),
    ):
        pass
    assert (tmp_path / "out.partial/checkpoints/step").exists()
    with whole_output(tmp_path / "out", key={"seed": 2}, force=True) as work:
        assert not list(work.checkpoints.iterdir())
        work.result.touch()


def test_a_strangers_partial_folder_is_left_alone(tmp_path):
    (tmp_path / "out.partial").mkdir()
    (tmp_path / "out.partial/notes").write_text("mine")
    with pytest.raises(InputError, match="in the way"), whole_output(tmp_path / "out", force=True):
        pass
    assert (tmp_path / "out.partial/notes").read_text() == "mine"


def test_a_failed_run_keeps_what_force_would_have_replaced(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_output(tmp_path / "out", force=True, is_ours=lambda _: True):
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_a_full_disk_names_the_output_and_says_how_to_go_on(tmp_path):
    with pytest.raises(OSError) as raised, whole_output(tmp_path / "out") as work:
        (work.checkpoints / "step").touch()
        with replacing(work.checkpoints / "next") as draft:
            draft.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")
    assert raised.value.filename == str(tmp_path / "out")
    assert "the same command resumes" in raised.value.__notes__[0]
    assert [path.name for path in work.checkpoints.iterdir()] == ["step"]


def test_checkpoints_whose_deletion_was_cut_short_are_not_resumed(tmp_path):
    interrupted(tmp_path / "out", {})
    (tmp_path / "out.partial/key.json").unlink()
    with whole_output(tmp_path / "out") as work:
        assert not list(work.checkpoints.iterdir())
        work.result.touch()


def test_an_output_that_appears_during_a_run_costs_no_checkpoint(tmp_path):
    with pytest.raises(InputError, match="exists"), whole_output(tmp_path / "out") as work:
        (work.checkpoints / "step").touch()
        (tmp_path / "out").write_text("mine")
        work.result.touch()
    assert (tmp_path / "out").read_text() == "mine"
    assert (work.checkpoints / "step").exists()


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("-", "a pipe"),
        (os.devnull, "a device"),
        (".", "inside it"),
        ("../model/tuned", "inside the input"),
        (f"{os.devnull}/model", "not a writable folder"),
    ],
)
def test_outputs_that_cannot_work_are_refused_at_once(tmp_path, monkeypatch, output, message):
    for name in "model", "empty":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    with pytest.raises(InputError, match=message):
        check_output(output, force=True, inputs=[tmp_path / "model"])


def test_what_a_killed_import_leaves_is_cleared(tmp_path):
    (tmp_path / "out.partial").mkdir()
    for name in "lock", "result", "result-journal":
        (tmp_path / "out.partial" / name).write_text("half")
    with whole_output(tmp_path / "out") as work:
        assert not list(work.result.parent.glob("result*"))
        work.result.touch()
