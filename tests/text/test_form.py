import pytest

from smtfb.errors import InputError
from smtfb.parallel import ordered_map
from smtfb.text.form import Form, check_training_form
from smtfb.text.lines import TextFile

RAW = [
    "The house of Anna is small, and the garden isn't.",
    "Anna sees the house, then us.",
    "Where is the US, and where is my iPhone?",
] * 5
TOKENIZED = ["the house of anna is small , and the garden isn 't .", "where is anna 's house , then ?"] * 6
AWKWARD = "[note] [X,1] [] ((( ||| <s> </s> <unk> a=b &amp; x@y <b>"


def learn(lines, tokenized=False, language=None):
    check_training_form(lines, "train", tokenized)
    return Form.learn(lines, tokenized=tokenized, language=language)[0]


def echo(form, line):
    sentence = form.read(line)
    return form.write(sentence.words, sentence)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("The garden of The Who", "the garden of The Who"),
        ("Anna isn’t.", "Anna isn 't ."),
        ('"Where?" The house. The US', '" where ? " The house . the US'),
        ("US house", "US house"),
        ("Unseen house", "Unseen house"),
        ("", ""),
    ],
)
def test_only_the_first_word_of_a_sentence_is_truecased(line, words):
    assert learn(RAW).read(line).words == words.split()


def test_training_words_are_what_read_gives():
    form, sentences = Form.learn(RAW, tokenized=False, language="en-GB")
    assert list(sentences) == [form.read(line).words for line in RAW]


@pytest.mark.parametrize(
    "line",
    [
        "The house (Anna's) costs $5, or 5€ more; that is 10% at 10:30.",
        "\"Where?\" she asked. The states' rights are 'small' and/or “large”.",
        "Is McDonald's near Rundfunk (SWR), a,b or x@y?",
        "iPhone sales",
        "www.example.org is down",
        f"See {AWKWARD} here.",
        AWKWARD + " the",
        "",
    ],
)
def test_raw_text_comes_back(line):
    assert echo(learn(RAW), line) == line


@pytest.mark.parametrize("tokenized", [False, True])
def test_awkward_tokens_are_words(tokenized):
    assert learn(TOKENIZED if tokenized else RAW, tokenized).read(AWKWARD).words == AWKWARD.split()


@pytest.mark.parametrize("unit", ["X", ".", "'", "A=", "DOT", "É,", "A' ", "' ", "A,B ", "(", "S. "])
def test_giant_tokens_and_lines_lose_nothing(unit):
    line = unit * 50_000
    assert echo(learn(RAW), line).replace(" ", "") == line.replace(" ", "")


def test_spacing_and_elision_are_learnt():
    lines = [f"C'est l'{noun}: oui!" for noun in ("eau", "air", "or", "île", "âge", "art")]
    form = learn(lines)
    assert form.read("Vive l'eau").words == ["Vive", "l'", "eau"]
    assert form.write(["voici", "l'", "or", ":", "non", "!"]) == "Voici l'or: non!"
    assert learn(["Oui"], language="fr").write(["oui", ":", "non", "!"]) == "Oui : non !"


def test_tokenized_text_is_unchanged():
    form = learn(TOKENIZED, tokenized=True)
    assert form.lowercase
    assert not learn([*TOKENIZED, "Anna"], tokenized=True).lowercase
    line = "Cafe\u0301 it’s  &apos; end."
    assert form.read(line).words == form.read(line).spellings == line.split()
    assert form.write(["the", "x", "."], form.read("X"), {}) == "the x ."


def test_raw_input_to_a_lowercased_model():
    source = learn(["wo ist die kirche ?"], tokenized=True, language="de").for_raw_input()
    target = learn(TOKENIZED, tokenized=True).for_raw_input()
    sentence = source.read("Was ist bei McDonald’s in Cramond Kirk?")
    assert " ".join(sentence.words) == "was ist bei mcdonald ' s in cramond kirk ?"
    assert sentence.spellings[3] == "McDonald"
    words = "what was it i saw at mcdonald ' s in cramond kirk ?"
    assert target.write(words.split(), sentence) == "What was it I saw at McDonald's in Cramond Kirk?"
    assert target.write(["a", "minute", "'", "s", "rest", "do", "n't"]) == "A minute's rest don't"


def test_a_name_does_not_capitalize_its_article_elsewhere():
    form = learn(TOKENIZED, tokenized=True).for_raw_input()
    assert form.write(["is", "the", "zoo", "in", "the", "hague"], form.read("Ist der Zoo in The Hague")) == (
        "Is the Zoo in The Hague"
    )


def test_copied_words_keep_their_spelling():
    form = learn(TOKENIZED, tokenized=True).for_raw_input()
    assert form.write(["ebay", "of", "zürich", "."], None, {0: "ebay", 2: "ZÜRICH"}) == "ebay of ZÜRICH."


def test_raw_input_to_a_model_with_moses_escapes():
    form = learn(["it &apos;s a well @-@ known &quot; fact &quot; ."], tokenized=True).for_raw_input()
    line = 'It\'s a well-known "fact" & more.'
    assert " ".join(form.read(line).words) == "it &apos;s a well @-@ known &quot; fact &quot; &amp; more ."
    assert form.write(form.read(line).words) == line


def test_raw_input_is_truecased_only_if_the_training_text_was():
    truecased = learn(["the house of the Smiths", "the end"], tokenized=True).for_raw_input()
    natural = learn(["The house of the Smiths", "The end"], tokenized=True).for_raw_input()
    assert truecased.read("The end").words == ["the", "end"]
    assert natural.read("The end").words == ["The", "end"]


def test_a_lowercase_raw_model_follows_the_case_of_its_input():
    form = learn(["the house", "a garden"])
    assert form.read("The House").words == ["the", "house"]
    assert [echo(form, line) for line in ("the house", "The house")] == ["the house", "The house"]


def test_the_other_form_is_refused_with_the_option():
    tokenized = learn(TOKENIZED, tokenized=True)
    for refuse, message in [
        (lambda: tokenized.check(["", *RAW], "in.txt"), "in.txt, line 2: .*add --raw"),
        (lambda: tokenized.for_raw_input().check(TOKENIZED, "in.txt"), "leave out --raw"),
        (lambda: learn(RAW).check(TOKENIZED, "in.txt"), "--tokenized"),
        (lambda: learn(TOKENIZED), "train, line 1: .*add --tokenized"),
        (lambda: learn(RAW, tokenized=True), "leave out --tokenized"),
        (lambda: learn(RAW, language="German!"), "not a language code"),
    ]:
        with pytest.raises(InputError, match=message):
            refuse()


@pytest.mark.parametrize("tokenized", [False, True])
@pytest.mark.parametrize(
    "lines", [[], RAW[:3], TOKENIZED[:3], ["Where is Texas"] * 50, ["Où est Paris ?"] * 50, [""] * 50]
)
def test_doubtful_text_is_accepted(lines, tokenized):
    assert learn(lines, tokenized).tokenized == tokenized


@pytest.mark.parametrize(
    ("path", "tokenized"),
    [
        *(
            (f"{corpus}/dev.{side}.gz", True)
            for corpus in ("multi30k", "ted-de-en", "europarl-de-en")
            for side in ("de", "en")
        ),
        *((f"{corpus}/dev.{side}.gz", False) for corpus in ("news-fr-en", "europarl-fr-en") for side in ("fr", "en")),
        ("nlmaps-v1/train.de", False),
        ("nlmaps-v1/train.en", False),
    ],
)
def test_real_corpora_pass_in_their_own_form_only(data, path, tokenized):
    lines = list(TextFile(data / path))
    assert learn(lines, tokenized).lowercase == tokenized
    with pytest.raises(InputError, match="--tokenized"):
        learn(lines, not tokenized)


def test_geoquery_passes_in_either_form(data):
    lines = list(TextFile(data / "geoquery/train.de"))
    assert learn(lines, tokenized=True).read(lines[0]).words == learn(lines).read(lines[0]).words


@pytest.mark.parametrize("tokenized", [False, True])
def test_a_saved_form_is_the_same_on_any_number_of_threads(tmp_path, tokenized):
    form = learn(TOKENIZED if tokenized else RAW, tokenized)
    form.save(tmp_path / "form")
    loaded = Form.load(tmp_path / "form")
    assert loaded.conventions == form.conventions
    assert list(ordered_map(loaded.read, RAW * 20, 4)) == [form.read(line) for line in RAW * 20]


def test_a_damaged_form_is_refused(tmp_path):
    learn(RAW).save(tmp_path / "form")
    file = tmp_path / "form" / "conventions.npy"
    file.write_bytes(file.read_bytes()[:-5])
    with pytest.raises(InputError, match="damaged"):
        Form.load(tmp_path / "form")
