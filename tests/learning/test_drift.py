import logging

import pytest

import smtfb
from smtfb.learning.drift import report_drift

RIGHT, PADDED, REWORDED = (
    "the firm pays its staff well",
    "the firm pays the its the staff well",
    "the firm pays its men well",
)


@pytest.mark.parametrize(
    ("before", "after", "references", "warns"),
    [
        (RIGHT, PADDED, [RIGHT], True),
        (RIGHT, REWORDED, [RIGHT], True),
        (PADDED, RIGHT, [RIGHT], False),
        (RIGHT, PADDED, [], True),
        (RIGHT, REWORDED, [], False),
        ("", "", [], False),
    ],
)
def test_references_decide_and_otherwise_the_length(caplog, before, after, references, warns):
    with caplog.at_level(logging.INFO, "smtfb"):
        report_drift([before], [after], [references])
    assert [record.levelname for record in caplog.records] == ["WARNING" if warns else "INFO"]


def test_tuning_reports_that_the_feedback_has_shortened_the_outputs(demo_files, tmp_path, caplog):
    def is_short(source, output):
        return len(output.split()) < len(source.split())

    caplog.set_level(logging.INFO, "smtfb")
    settings = {"source": demo_files / "few.de", "epochs": 2, "held_out": 0}
    smtfb.tune(demo_files / "translator", algo="ramp", feedback=is_short, output=tmp_path / "tuned", **settings)
    assert "length changed by -" in caplog.text
