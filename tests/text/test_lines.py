import gzip
import lzma
import zipfile

import pytest

from smtfb.errors import InputError
from smtfb.text.escapes import ARPA, FIELDS, GRAMMAR
from smtfb.text.lines import LONGEST_LINE, NamedLines, TextFile

LINES = ["größer", "", "a\rb\u2028c\x85d\x0ce\x0bf"]
TEXT = "\n".join(LINES)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain", f"{TEXT}\n".encode()),
        ("unended", TEXT.encode()),
        ("windows", f"{TEXT}\n".replace("\n", "\r\n").encode("utf-8-sig")),
        ("text.gz", gzip.compress(TEXT.encode())),
        ("text.xz", lzma.compress(TEXT.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_line_feeds_end_lines(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert list(TextFile(tmp_path / name)) == LINES


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_is_never_guessed(tmp_path, encoding, line):
    (tmp_path / "text").write_bytes("a\nö\n".encode(encoding))
    with pytest.raises(InputError, match=f"text, line {line}: .*--encoding"):
        list(TextFile(tmp_path / "text"))
    assert list(TextFile(tmp_path / "text", encoding)) == ["a", "ö"]


@pytest.mark.parametrize(("name", "compress"), [("text.gz", gzip.compress), ("text.xz", lzma.compress)])
def test_a_cut_off_or_damaged_archive(tmp_path, name, compress):
    whole = compress("".join(f"{i}\n" for i in range(999)).encode())
    for content in whole[:-9], whole[:40] + bytes(40) + whole[80:]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=name):
            list(TextFile(tmp_path / name))


@pytest.mark.parametrize("escapes", [ARPA, FIELDS, GRAMMAR])
def test_escapes_can_be_undone(escapes):
    words = [slashes + word for slashes in ("", "\\", "\\\\") for word in ("<s>", "|||", "[X]", "((('a", "word")]
    assert [escapes.unescape(escapes.escape(word)) for word in words] == words
    assert escapes.escape("\\word") == "\\word"


def test_a_line_without_an_end_is_refused_before_it_fills_the_memory(tmp_path):
    longest = b"a" * LONGEST_LINE
    (tmp_path / "text").write_bytes(longest + b"\r\n" + longest + b"a")
    lines = iter(TextFile(tmp_path / "text"))
    assert len(next(lines)) == LONGEST_LINE
    with pytest.raises(InputError, match="line 2: the line has over 10,000,000 characters"):
        next(lines)


def test_a_workbook_is_named_as_the_cause(tmp_path):
    with zipfile.ZipFile(tmp_path / "ratings.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(InputError, match="save a table as CSV"):
        list(TextFile(tmp_path / "ratings.xlsx"))


def test_lines_in_memory_are_read_like_a_file():
    assert NamedLines.of(iter(["\ufeffone\r\n", "two\n"]), "source") == ["one", "two"]


@pytest.mark.parametrize("line", [float("nan"), None, b"two", ["two"], "tw\udcf6"], ids=ascii)
def test_lines_in_memory_must_be_text(line):
    with pytest.raises(InputError, match=r"the source, line 2: .* is not text"):
        NamedLines.of(["one", line], "source")
