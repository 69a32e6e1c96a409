import gzip
import io
import lzma

import numpy as np
import pytest

from smtfb.decoding.arpa import NGrams, is_arpa, new_vocabulary, read_arpa, write_arpa
from smtfb.errors import InputError

MODEL = """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-0.5\tgrün\t-0.25
-99\t<s>\t-1e-1
-1\t</s>
-2\t<unk>
-1.5\t1\t0.5

\\2-grams:
-0.125\t<s> grün
-.75\tgrün 1

\\end\\
"""
ENTRIES = {
    ("grün",): (-0.5, -0.25),
    ("<s>",): (-99, np.float32(-0.1)),
    ("</s>",): (-1, 0),
    ("<unk>",): (-2, 0),
    ("1",): (-1.5, 0.5),
    ("<s>", "grün"): (-0.125, 0),
    ("grün", "1"): (-0.75, 0),
}


def entries(model):
    return {
        tuple(model.vocabulary[word] for word in gram): (log_prob, backoff)
        for section in zip(model.grams, model.log_probs, model.backoffs, strict=True)
        for gram, log_prob, backoff in zip(*section, strict=True)
    }


@pytest.fixture
def read(tmp_path):
    def read(content, name="lm.arpa"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_arpa(tmp_path / name)

    return read


def test_special_words_come_first_and_unigrams_are_in_order(read):
    model = read(MODEL)
    assert list(model.vocabulary) == ["<unk>", "<s>", "</s>", "grün", "1"]
    assert model.grams[0].tolist() == [[0], [1], [2], [3], [4]]


@pytest.mark.parametrize(
    "text",
    [
        MODEL,
        "\ufeff" + MODEL,
        MODEL.replace("\n", "\r\n"),
        MODEL.replace("\t", "  "),
        MODEL.replace("\n", " \n\n"),
        MODEL.replace("\n\n", "\n"),
        MODEL.replace("=", " =  "),
        MODEL.replace("<unk>", "<UNK>"),
        MODEL.rstrip(),
        "# made by another toolkit\nngram counts follow\n\n" + MODEL,
    ],
)
@pytest.mark.parametrize("block", [1, 20, 1 << 20])
def test_layouts(read, monkeypatch, text, block):
    monkeypatch.setattr("smtfb.text.lines._BLOCK_BYTES", block)
    assert entries(read(text)) == ENTRIES


@pytest.mark.parametrize(("name", "compress"), [("lm.gz", gzip.compress), ("lm.xz", lzma.compress)])
def test_compressed(read, name, compress):
    assert entries(read(compress(MODEL.encode()), name)) == ENTRIES
    with pytest.raises(InputError, match="cut off"):
        read(compress(MODEL.encode())[:-4], name)


def test_unigrams_only_without_unk_and_with_infinity(read):
    model = read("\\data\\\nngram 1=3\n\\1-grams:\n-inf <s>\n-1 </s>\n-2 a\u00a0b\n\\end\\\n")
    assert entries(model) == {("<unk>",): (-100, 0), ("<s>",): (-99, 0), ("</s>",): (-1, 0), ("a\u00a0b",): (-2, 0)}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "data", "not an ARPA file"),
        ("ngram 1=5", "ngram 1=five", "line 2: expected ngram 1=COUNT"),
        ("ngram 1=5", "ngram 1=99999999999999", "line 12: the header announces 99999999999999 1-grams, but 5"),
        ("ngram 2=2", "".join(f"ngram {n}=2\n" for n in range(2, 10)), "line 10: orders above 8"),
        ("\\2-grams:", "\\3-grams:", r"line 12: expected \\2-grams:"),
        ("-1.5\t1", "-1,5\t1", "line 10: expected a number, found '-1,5'"),
        ("-1.5\t1", "nan\t1", "line 10: expected a number, found 'nan'"),
        ("-1.5\t1", "1.5\t1", "line 10: .* above 0"),
        ("-1.5\t1", "-1.5\tgrün", "line 10: .* listed twice"),
        ("grün 1", "grün 2", "line 14: the word '2' is not among the 1-grams"),
        ("grün 1", "grün", "line 14: too few words"),
        ("grün 1", "grün 1 1", "line 14: too many fields"),
        ("</s>", "end", "no 1-gram </s>"),
    ],
)
def test_malformed(read, old, new, message):
    with pytest.raises(InputError, match=rf"lm\.arpa.*{message}"):
        read(MODEL.replace(old, new))


def test_other_encoding(read):
    with pytest.raises(InputError, match=r"line 6: .* not UTF-8"):
        read(MODEL.encode("latin-1"))


def test_cut_off_anywhere(read):
    whole = MODEL.encode().rstrip()
    for size in range(len(whole)):
        with pytest.raises(InputError):
            read(whole[:size])


def test_written_values_read_back_exactly(read, tmp_path):
    random = np.random.default_rng(1)
    vocabulary = new_vocabulary()
    values = -(10 ** random.uniform(-12, 5, (2, 40_000))).astype(np.float32)
    values[:, :3] = 0, -1, -100
    for word in range(3, values.shape[1]):
        vocabulary.add(f"w{word}")
    grams = [np.arange(len(vocabulary), dtype=np.int32).reshape(-1, 1), np.empty((0, 2), np.int32)]
    nothing = np.empty(0, np.float32)
    model = NGrams(vocabulary, grams, [values[0], nothing], [-values[1], nothing])
    write_arpa(model, stream := io.BytesIO())
    assert entries(read(stream.getvalue())) == entries(model)
    assert is_arpa(tmp_path / "lm.arpa")
    assert not is_arpa(__file__)


@pytest.mark.parametrize("name", ["test.arpa", "test_nounk.arpa"])
def test_kenlm_reads_our_copy_of_its_models_alike(reference, tmp_path, name):
    kenlm = pytest.importorskip("kenlm")
    model = read_arpa(reference / "kenlm" / name)
    with (tmp_path / name).open("wb") as stream:
        write_arpa(model, stream)
    ours, theirs = kenlm.Model(str(tmp_path / name)), kenlm.Model(str(reference / "kenlm" / name))
    for gram in entries(model):
        sentence = " ".join((*gram, "unheard", *gram))
        assert [score for score, *_ in ours.full_scores(sentence)] == [s for s, *_ in theirs.full_scores(sentence)]
