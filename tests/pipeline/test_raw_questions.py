"""From raw German to an NLmaps parse, on the public corpora."""

from itertools import islice

import smtfb
from smtfb.text.lines import TextFile


def test_a_name_keeps_its_case_through_a_lowercase_translator(data, tmp_path):
    general = [list(islice(TextFile(data / f"ted-de-en/train.{end}.gz"), 5000)) for end in ("de", "en")]
    smtfb.train(*general, tmp_path / "general", tokenized=True, source_language="de", target_language="en")
    german, english, parses = (list(TextFile(data / f"nlmaps-v1/train.{end}"))[:500] for end in ("de", "en", "mrl"))
    parser = smtfb.train_parser(language="nlmaps", questions=english, parses=parses, output=tmp_path / "parser")
    general = smtfb.load(tmp_path / "general", raw=True)
    translator = smtfb.adapt(general, source=german, target=english, output=tmp_path / "adapted")
    question, gold = (list(TextFile(data / f"nlmaps-v1/test.{end}"))[75] for end in ("de", "mrl"))
    assert "Cramond Kirk" in question
    assert "Cramond Kirk" in general.translate(question)
    assert parser.translate(translator.translate(question)) == gold
