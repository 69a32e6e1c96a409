import random
from itertools import chain

import pytest
from sacremoses import MosesTokenizer

from smtfb.text.lines import TextFile
from smtfb.text.tokenizer import Tokenizer, normalize

PIECES = [
    "a",
    "s",
    "É",
    "ü",
    "Mr",
    "No",
    "U.S",
    "l",
    "5",
    "1,5",
    "中",
    ".",
    ".",
    "..",
    ",",
    "'",
    '"',
    "-",
    "?",
    "€",
    "`",
]


def tokens(tokenizer, line):
    return list(chain.from_iterable(tokenizer.chunks(line)))


@pytest.mark.parametrize("split_hyphens", [False, True])
@pytest.mark.parametrize("language", ["en", "fr", "de"])
def test_equals_sacremoses_on_random_running_text(language, split_hyphens):
    ours, moses = Tokenizer(language, split_hyphens), MosesTokenizer(language)
    generator = random.Random(1)
    for _ in range(1500):
        line = " ".join("".join(generator.choices(PIECES, k=generator.randint(1, 4))) for _ in range(4))
        if "' '" not in line:  # There sacremoses' match for one quote swallows the context of the next.
            assert tokens(ours, line) == moses.tokenize(f"A {line} A", split_hyphens, escape=False)[1:-1], line


def test_equals_sacremoses_on_french_europarl(data):
    ours, moses = Tokenizer("fr"), MosesTokenizer("fr")
    for line in TextFile(data / "europarl-fr-en/dev.fr.gz"):
        assert tokens(ours, line) == moses.tokenize(normalize(line), escape=False)


def test_long_lines_are_normalized_too():
    assert normalize("cafe\u0301 au " * 1000) == "café au " * 1000
    assert len(normalize("x" + "\u0301\u0316" * 200_000)) == 400_001


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Cafe\u0301\u00a0noir\u202f!", ["Café", "noir", "!"]),
        ("It’s", ["It", "'s"]),
        ("a\rb\u2028c\x85d\fe\vf", list("abcdef")),
        ("Donau\xaddampf\u200b \x01", ["Donaudampf"]),
        ("'Tis Paris'", ["'", "Tis", "Paris", "'"]),
        (
            "(see www.example.org/a?b=1), me@example.org.",
            ["(", "see", "www.example.org/a?b=1", ")", ",", "me@example.org", "."],
        ),
        ("DOTMULTI.", ["DOTMULTI", "."]),
        (" \t", []),
    ],
)
def test_tokens(line, expected):
    assert tokens(Tokenizer("en"), line) == expected
