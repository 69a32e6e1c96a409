import gzip
import lzma

import pytest

from smtfb.decoding.arpa import read_arpa

GERMAN = ["das haus", "das buch", "ein buch", "ein haus"]
ENGLISH = ["the house", "the book", "a book", "a house"]


@pytest.fixture
def align(run, tmp_path):
    def align(source, target, *options, **checks):
        for name, content in ("de", source), ("en", target):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else "\n".join(content).encode())
        return run("align", "--source", "de", "--target", "en", *options, cwd=tmp_path, **checks)

    return align


def test_align_prints_a_line_for_every_pair(align):
    done = align(["", "das " * 5000, "buch", *GERMAN], ["the", "the", " ", *ENGLISH])
    assert done.stdout == "\n\n\n" + "0-0 1-1\n" * 4
    assert "skipped 2 of 7 pairs for an empty side" in done.stderr
    assert "skipped 1 of 7 pairs for a side of over 100 words" in done.stderr


def test_align_ends_lines_only_at_line_feeds(align):
    source = "\ufeffdas\rhaus\r\ndas\u2028buch\r\nein\x85buch\r\nein\fhaus\r\n".encode()
    assert align(source, ENGLISH).stdout == "0-0 1-1\n" * 4


def test_align_refuses_bad_files(align):
    assert "de has 4 lines but en has 3" in align(GERMAN, ENGLISH[:3], code=2).stderr
    assert "de, line 2: not UTF-8" in align(b"ein\ngr\xfcn", ["a", "green"], code=2).stderr
    assert align(b"gr\xfcn", ["green"], "--encoding", "latin-1").stdout == "0-0\n"


@pytest.mark.parametrize(("name", "decompress"), [("lm.arpa.gz", gzip.decompress), ("lm.arpa.xz", lzma.decompress)])
def test_lm_compresses_by_suffix(run, tmp_path, name, decompress):
    for output in "lm.arpa", name:
        run("lm", "--order", 2, "--output", output, stdin="\n".join(ENGLISH), cwd=tmp_path)
    assert decompress((tmp_path / name).read_bytes()) == (tmp_path / "lm.arpa").read_bytes()
    assert [len(grams) for grams in read_arpa(tmp_path / name).grams] == [7, 8]


def test_lm_replaces_only_a_model_and_only_by_force(run, tmp_path):
    def lm(output, *options, code=0):
        return run("lm", "--input", "text", "--output", output, *options, cwd=tmp_path, code=code).stderr

    for name in "text", "notes":
        (tmp_path / name).write_text("a b\n")
    lm("lm.gz")
    assert "exists" in lm("lm.gz", code=2)
    assert "leaves it alone" in lm("notes", "--force", code=2)
    assert "the input" in lm("text", "--force", code=2)
    lm("lm.gz", "--force", "--order", 1)
    assert read_arpa(tmp_path / "lm.gz").order == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lm.gz", "notes", "text"]


def test_lm_leaves_nothing_after_an_error(run, tmp_path):
    assert "standard input has no words" in run("lm", "--output", "lm", stdin="\n \n", cwd=tmp_path, code=2).stderr
    assert "from 1 to 8" in run("lm", "--output", "lm", "--order", 9, stdin="a", cwd=tmp_path, code=2).stderr
    assert not list(tmp_path.iterdir())
