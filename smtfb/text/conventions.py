"""What a sample of lines shows about the way a text is written."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from smtfb.errors import InputError, excerpt
from smtfb.text.casing import sentence_starts
from smtfb.text.tokenizer import normalize

SAMPLE_LINES = 20_000
LEAST_EVIDENCE = 10  # Fewer lines than this are never plainly in one form.

# French puts a space before ? and ! in raw text too, so only commas and periods show that a text is tokenised.
_ATTACHED = re.compile(r"[^\W\d_]{2}[,?!](?:\s|$)|[^\W\d_]{3}\.\s*$")
_DETACHED = re.compile(r"\s,\s|\s\.\s*$")
_AROUND_APOSTROPHE = re.compile(r"\b([^\W\d_]+)'([^\W\d_]+)")
_LANGUAGE_CODE = re.compile(r"([a-z]{2,3})(?:[-_]\w+)*")


@dataclass(frozen=True)
class Conventions:
    """How one side of a model's training text was written."""

    tokenized: bool
    language: str
    lowercase: bool
    capitalized: bool
    """Whether most sentences start with a capital."""
    escaped: bool = False
    """Whether the tokeniser wrote Moses' `&apos;` and `&quot;`."""
    split_hyphens: bool = False
    """Whether the tokeniser wrote Moses' `@-@`."""
    spacing: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def observe(cls, lines: Sequence[str], tokenized: bool, language: str | None) -> "Conventions":
        """All but the spacing, which needs a tokeniser."""
        some = sample(lines)
        sentences = [line.split() for line in some]
        tokens = Counter(token for sentence in sentences for token in sentence)
        initials = [sentence[start][0] for sentence in sentences for start in sentence_starts(sentence)]
        if language is None:
            language = _language_of_tokens(tokens) if tokenized else _language_of_raw_text(tokens)
        return cls(
            tokenized,
            language_code(language),
            lowercase=all(line == line.lower() for line in lines),
            # Truecased text keeps the capitals of names and nouns, which start well under three sentences in four.
            capitalized=sum(map(str.isupper, initials)) > 3 * sum(map(str.islower, initials)),
            escaped=tokenized and _count(tokens, "&apos;", "&quot;") > _count(tokens, "'", '"'),
            split_hyphens=tokenized and "@-@" in tokens,
        )


def sample(lines: Sequence[str], size: int = SAMPLE_LINES) -> Sequence[str]:
    return lines[:: len(lines) // size + 1]


def evidence_against(lines: Sequence[str], tokenized: bool) -> int | None:
    """If the lines are plainly not in the given form, the number from 1 of the first line that shows it."""
    some = [line for line in sample(lines, 2000) if line.strip()]
    expected, other = (_DETACHED, _ATTACHED) if tokenized else (_ATTACHED, _DETACHED)
    against = sum(1 for line in some if other.search(line))
    if against < max(LEAST_EVIDENCE, len(some) / 2) or against < 4 * sum(1 for line in some if expected.search(line)):
        return None
    return next(number for number, line in enumerate(lines, 1) if other.search(line))


def _count(tokens: Counter[str], *marks: str) -> int:
    return sum(count for token, count in tokens.items() if any(mark in token for mark in marks))


def language_code(language: str) -> str:
    if not (match := _LANGUAGE_CODE.fullmatch(language.lower())):
        raise InputError(f"{excerpt(language)} is not a language code; give one such as de, en or fr")
    return match[1]


def _language_of_tokens(tokens: Counter[str]) -> str:
    """A language whose rules treat apostrophes as the text does: `'s`, `l'`, or alone."""
    kinds: Counter[str] = Counter()
    for escaped, count in tokens.items():
        token = escaped.replace("&apos;", "'")
        if token == "'":
            kinds["und"] += count
        elif token[0] == "'" or token[-1] == "'":
            kinds["en" if token[0] == "'" else "fr"] += 4 * count  # Quotes stand alone in every language.
    return max(("en", "fr", "und"), key=kinds.__getitem__)


def _language_of_raw_text(chunks: Counter[str]) -> str:
    """A language whose rules leave an apostrophe with the clitic, which is on the side with fewer distinct words."""
    pairs = [pair for chunk in chunks for pair in _AROUND_APOSTROPHE.findall(normalize(chunk).lower())]
    return "fr" if len({right for _, right in pairs}) > 2 * len({left for left, _ in pairs}) else "en"
