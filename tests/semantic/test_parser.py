import math
import random
import shutil
import unicodedata
from statistics import fmean

import pytest

import smtfb
from recipes import pairs
from smtfb._ext.inside_outside import Distribution
from smtfb._ext.weights import Weights
from smtfb.errors import InputError
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.training import Training
from smtfb.semantic.trees import MAX_DEPTH, Tree

QUESTIONS, PARSES = pairs(100, seed=2)
NONSENSE = ["Who won the football match yesterday?", "colourless green ideas sleep furiously", "and and with the the"]


def train(tmp_path, questions, parses, language="recipes", **settings):
    return smtfb.train_parser(language=language, questions=questions, parses=parses, output=tmp_path / "p", **settings)


def with_name(name):
    return Tree("list", (Tree("recipes", (Tree("dessert"), Tree("with", (Tree(name, quoted=True),)))),))


def test_a_grammar_and_pairs_are_enough_for_a_new_language(cook):
    assert sum(map(str.__eq__, cook.translate(QUESTIONS), PARSES)) >= 97


@pytest.mark.parametrize(
    "name", ["Pâte Brisée", "Earl Grey Tea", "McDonald's", "Rundfunk (SWR) Mix", "A,B", "X@Y", "Snake_Oil", "Za’atar"]
)
def test_unseen_names_are_copied_as_they_were_written(cook, name):
    assert cook.language.read(cook.translate(f"Show me desserts with {name}.")) == with_name(name)


@pytest.mark.parametrize("name", ["5€", "<b>", "[X,1]", "|||", "a=b", "</s>", "x', y", "back\\slash"])
def test_listed_names_may_hold_any_character(tmp_path, name):
    questions, parses = pairs(60, seed=3)
    parser = train(tmp_path, questions, parses, names=[name, "Basil", "Tofu", "Feta", "Saffron"])
    trees = [parser.language.read(h.output) for h in parser.kbest(f"Show me desserts with {name}", 5)]
    assert with_name(name) in trees


@pytest.mark.parametrize(
    ("spelling", "name"), [("Aubergine", "Eggplant"), ("aubergines", "Eggplant"), ("creme fraiche", "Crème Fraîche")]
)
def test_learnt_spellings_apply(cook, spelling, name):
    assert cook.language.read(cook.translate(f"Show me desserts with {spelling}.")) == with_name(name)


def test_unseen_numbers_are_copied(cook):
    parse = "list(recipes(starter, ready_in(7.25, 'hours')), first(1234))"
    assert cook.translate("List the first 1234 starters ready in 7.25 hours") == parse


def test_an_unknown_word_backs_off_to_a_similar_one(cook):
    assert cook.translate("How many deserts are there?") == "count(recipes(dessert))"


@pytest.mark.parametrize(
    "form",
    [
        "how many desserts with goat 's cheese and without crème fraîche are there ?",
        "How many desserts with Goat &apos;s Cheese and without Crème Fraîche are there",
        "How many\u00a0desserts with Goat’s Cheese and without Crème Fraîche are there?\r",
        unicodedata.normalize("NFD", "How many desserts with Goat's Cheese and without Crème Fraîche are there?"),
    ],
)
def test_raw_and_tokenised_questions_are_alike(cook, form):
    assert cook.translate(form) == "count(recipes(dessert, and(with('Goat's Cheese'), without('Crème Fraîche'))))"


def test_every_parse_of_any_input_is_valid(cook):
    rng = random.Random(1)
    words = [
        *" ".join(QUESTIONS).split(),
        *["[X,1]", "|||", "<s>", "(((", "a=b", "'", "\\", "-3", "1e9", "٣", "@", "_", "́"] * 20,
    ]
    found = 0
    for _ in range(150):
        for hypothesis in cook.kbest(" ".join(rng.choices(words, k=rng.randint(1, 25))), 50):
            assert cook.language.is_valid(hypothesis.derivations.output(hypothesis.index).split())
            assert cook.read_output(hypothesis.output) == hypothesis.derivations.output(hypothesis.index)
            found += 1
    assert found > 1000


def test_a_parse_is_never_nested_past_the_limit(tmp_path):
    depths = [1, 2, 3, 5, 8, 13, 40, MAX_DEPTH - 1]
    questions, parses = ["not " * n + "it" for n in depths], ["not(" * n + "it" + ")" * n for n in depths]
    parser = train(tmp_path, questions, parses, Language("<A> -> not(<A>) | it"))
    found = [parser.language.read(h.output) for h in parser.kbest("not " * 150 + "it", 500)]
    assert max(max(tree.depths()) for tree in found) == MAX_DEPTH - 1


def test_the_text_for_feedback_is_that_of_the_best_parse(cook):
    questions = [*QUESTIONS, *NONSENSE, "", "word " * 300]
    assert list(map(cook.parse_text, questions)) == [cook.decode(question).output for question in questions]


def test_blank_and_overlong_lines(cook):
    assert cook.translate(["", " ? ", "and " * 5000, "Show me starters"]) == ["", "", "", "list(recipes(starter))"]
    assert "5,000 words" in cook.decode("and " * 5000).refusal
    assert cook.decode("x" * 1_000_000).refusal is None


def test_scores_are_the_weighted_features(cook):
    for question in QUESTIONS[:10] + NONSENSE:
        hypotheses = cook.kbest(question, 100)
        assert len({h.output for h in hypotheses}) == len(hypotheses) >= 8  # Four courses, listed or counted.
        assert [h.score for h in hypotheses] == sorted((h.score for h in hypotheses), reverse=True)
        for h in hypotheses:
            assert h.score == pytest.approx(sum(cook.weights[n] * v for n, v in h.features.items()), abs=1e-4)
            assert not any("=" in name or len(name.split()) > 1 for name in h.features)


def test_the_guide_is_a_distribution_over_parses(cook):
    guide = Weights({"Guide": 1})
    for question in QUESTIONS[:20]:
        forest = cook.decoder.forest(cook.prepare(question).chart, guide)
        assert 0.98 < math.exp(Distribution(forest, guide).log_partition) < 1.0001


def test_forcing_finds_what_the_search_finds_and_more(cook):
    prepared = cook.prepare("Show me desserts with Tofu and without Basil")
    derivations = cook.derive(prepared, cook.weights, 20)
    for index, output in enumerate(derivations.outputs()):
        forced = cook.force(prepared, output, cook.weights)
        assert forced.outputs() == [output]
        assert forced.features(0) == pytest.approx(derivations.features(index), abs=1e-4)
    unlikely = cook.read_output("count(recipes(main, and(without('Tofu'), and(with('Basil'), with('Tofu')))))")
    assert unlikely not in derivations.outputs()
    assert cook.force(prepared, unlikely, cook.weights).outputs() == [unlikely]
    for unreachable in (cook.read_output("list(recipes(any, with('Absent')))"), "list@1 list@1", ""):
        assert not len(cook.force(prepared, unreachable, cook.weights))


def test_nonsense_gets_little_confidence(cook):
    assert fmean(cook.parse(question).confidence for question in QUESTIONS) > 0.9
    assert all(parse.confidence < 0.5 for question in NONSENSE if (parse := cook.parse(question)))
    first, second = cook.kbest(QUESTIONS[0], 2)
    assert first.confidence > second.confidence


@pytest.mark.parametrize("algo", ["mira", "pro", "rampion"])
def test_a_tuner_teaches_it_a_new_word(cook, tmp_path, algo):
    questions, parses = pairs(400, seed=4)
    taught = [(q.replace("desserts", "puddings"), p) for q, p in zip(questions, parses, strict=True) if "dessert" in p]
    source, reference = map(list, zip(*taught, strict=True))
    tuned = smtfb.tune(
        cook, algo=algo, source=source[:70], reference=reference[:70], output=tmp_path / "t", metric="exact", epochs=5
    )
    before, after = (sum(map(str.__eq__, model.translate(source[70:]), reference[70:])) for model in (cook, tuned))
    assert before < 0.5 * len(source[70:]) < after


def test_any_number_of_threads_gives_the_same_bytes(cook, tmp_path):
    again = train(tmp_path, *pairs(250, seed=1), jobs=3)
    files = [file.relative_to(cook.folder) for file in cook.folder.rglob("*") if file.is_file()]
    assert [(again.folder / file).read_bytes() for file in files] == [(cook.folder / f).read_bytes() for f in files]
    assert cook.translate(QUESTIONS, jobs=3) == cook.translate(QUESTIONS, jobs=1)


def test_an_interrupted_run_resumes_with_its_guides(cook, tmp_path, monkeypatch):
    def interrupt(*_arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Training, "_rank", interrupt)
        train(tmp_path, *pairs(250, seed=1))
    monkeypatch.setattr(Training, "_guide", interrupt)
    resumed = train(tmp_path, *pairs(250, seed=1))
    assert (resumed.folder / "weights").read_bytes() == (cook.folder / "weights").read_bytes()


@pytest.mark.parametrize("count", [1, 4])
def test_a_tiny_corpus_works(tmp_path, count):
    assert train(tmp_path, QUESTIONS[:count], PARSES[:count]).translate(QUESTIONS[0]) == PARSES[0]


@pytest.mark.parametrize(
    ("questions", "parses", "message"),
    [
        (["a", "b"], ["count(recipes(any))"], "has 2 lines but the parses has 1"),
        (["a", "b"], ["count(recipes(any))", "count(recipes(soup))"], "line 2, column 15: .*'soup'"),
        (["a"], ["count(" * 500], "line 1, column 601: nested more than 100"),
        (["", "b"], ["count(recipes(any))", ""], "no usable pair"),
    ],
)
def test_bad_pairs_are_refused(tmp_path, questions, parses, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path, questions, parses)
    assert not list(tmp_path.iterdir())


def test_unusable_pairs_are_skipped_and_counted(tmp_path, caplog):
    train(tmp_path, [*QUESTIONS[:3], "", "word " * 300], PARSES[:5])
    assert "skipped 2 pairs" in caplog.text


@pytest.mark.parametrize("part", ["guide/weights.npy", "tables/json.npy", "lexicon/starts.npy", "tagger/keys.npy"])
def test_a_cut_off_file_is_an_error(cook, tmp_path, part):
    copy = shutil.copytree(cook.folder, tmp_path / "copy")
    (copy / part).write_bytes((copy / part).read_bytes()[:-9])
    with pytest.raises(InputError, match="cut off"):
        smtfb.load(copy)


def test_geoquery_held_out_pairs(data, tmp_path):
    questions, parses = ((data / f"geoquery/train.{end}").read_text().splitlines() for end in ("en", "funql"))
    trained = [number for number in range(len(parses)) if number % 4]
    names = data / "geoquery/names.tsv"
    parser = train(tmp_path, [questions[i] for i in trained], [parses[i] for i in trained], "geoquery", names=names)
    assert fmean(map(str.__eq__, parser.translate(questions[::4]), parses[::4])) > 0.8
