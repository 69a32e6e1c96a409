"""Numbers as questions write them, and as parses do."""

import re
from bisect import bisect_left

from smtfb.semantic.grammar_file import NUMBERS
from smtfb.semantic.parsing.fragments import Kind
from smtfb.semantic.parsing.words import Words

AS_WRITTEN, POINT, COMMA, NEGATED = NOTATIONS = "", "point", "comma", "negated"
"""One word as it stands; `-01,234.5` or `-01.234,5`, by their decimal mark; and one word with a sign put before it."""
SIGNS = "-\N{MINUS SIGN}"

_NUMERAL = r"(?<!\w)(?<![0-9][.,])([{signs}]?)([0-9]{{1,3}}(?:[{group}' ][0-9]{{3}})+|[0-9]+)(?:[{mark}]([0-9]+))?"
_NUMERALS = {
    POINT: re.compile(_NUMERAL.format(signs=SIGNS, group=",", mark=".")),
    COMMA: re.compile(_NUMERAL.format(signs=SIGNS, group=".", mark=",")),
}


def read_numeral(words: Words, start: int, notation: str) -> tuple[int, str] | None:
    """The end of the number that starts at a word, and its text in a parse. None where the notation adds nothing."""
    first = words.words[start]
    if notation in (AS_WRITTEN, NEGATED):
        return (start + 1, "-" * (notation == NEGATED) + first.spelling) if first.shape == "0" else None
    if (match := _NUMERALS[notation].match(words.text, words.bounds[start][0])) is None:
        return None
    sign, whole, fraction = match.groups("")
    text = _numeral(bool(sign), re.sub("[^0-9]", "", whole), fraction)
    end = bisect_left(words.bounds, (match.end(), 0))
    return (end, text) if words.bounds[end - 1][1] == match.end() and text != first.spelling else None


def scaled(number: str, zeros: int) -> str:
    """Times ten to this power. It works on the digits, so nothing is rounded."""
    if not zeros:
        return number
    whole, _, fraction = number.removeprefix("-").partition(".")
    return _numeral(number.startswith("-"), whole + fraction[:zeros].ljust(zeros, "0"), fraction[zeros:])


def number_kinds(text: str) -> Kind:
    """Those of the leaves that can hold this text as a number."""
    if NUMBERS["$integer"].fullmatch(text):
        return Kind.INTEGER | Kind.NUMBER
    return Kind.NUMBER if NUMBERS["$number"].fullmatch(text) else Kind.NONE


def _numeral(negative: bool, whole: str, fraction: str) -> str:
    return f"{'-' * negative}{whole.lstrip('0') or '0'}.{fraction}".rstrip(".")
