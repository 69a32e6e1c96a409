from collections import Counter

import pytest

from smtfb.pipeline.databases import import_database
from smtfb.pipeline.demo_data import write_demo_data
from smtfb.semantic.language import Language


def read_all(folder):
    return {path.name: path.read_text("utf-8").splitlines() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo_data(folder)
    return folder


def test_the_seed_decides_the_data(folder, tmp_path):
    write_demo_data(tmp_path)
    assert read_all(tmp_path) == read_all(folder)
    write_demo_data(tmp_path, seed=2)
    assert read_all(tmp_path) != read_all(folder)


def test_held_out_text_is_new(folder):
    files = read_all(folder)
    assert [len(files[f"{stem}.de"]) for stem in ("general", "general-dev", "train", "test")] == [2000, 150, 200, 100]
    assert not set(files["train.de"]) & set(files["test.de"])
    assert not set(files["general.de"]) & set(files["general-dev.de"])


def test_parses_are_valid_and_give_their_answers(folder, tmp_path):
    files, database = read_all(folder), import_database(folder / "facts.pl", tmp_path / "db")
    for part in ("train", "test"):
        assert len(Language.load("geoquery").read_all(files[f"{part}.funql"])) == len(files[f"{part}.en"])
        assert list(map(database.execute, files[f"{part}.funql"])) == files[f"{part}.answers"]
        assert not {"", "[]"} & set(files[f"{part}.answers"])


@pytest.mark.parametrize("language", ["de", "en"])
def test_general_text_has_every_word_of_the_questions_but_the_names(folder, language):
    files = read_all(folder)
    general, asked = (set(" ".join(files[f"{stem}.{language}"]).split()) for stem in ("general", "train"))
    assert asked - general <= {line.split("\t")[1] for line in files["names.tsv"]}


@pytest.mark.parametrize(
    ("word", "usual", "needed"),
    [("staaten", "governments", "states"), ("punkt", "item", "point"), ("grenzen", "verge", "border")],
)
def test_the_sense_that_questions_need_is_the_rarer(folder, word, usual, needed):
    files = read_all(folder)
    pairs = zip(files["general.de"], files["general.en"], strict=True)
    counts = Counter(token for german, english in pairs if word in german.split() for token in english.split())
    assert counts[usual] > counts[needed] > 10
