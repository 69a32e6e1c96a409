"""Tokens to running text.

Whether a space parts two tokens depends on their kinds alone. Common conventions are the default, and raw training text
overrides them, since French Europarl and French news, for one, do not space their punctuation alike.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise

from smtfb.text.tokenizer import Chunk

# Kinds of token. Any other kind is a symbol, which stands for itself.
WORD, NUMBER, ELISION, CLITIC, OPENING, CLOSING, JOINER = "a", "0", "a'", "'a", "open", "close", "join"

_LEANS_RIGHT = frozenset((OPENING, ELISION, JOINER, *"([{¿¡/#"))
_LEANS_LEFT = frozenset((CLOSING, CLITIC, JOINER, "...", *",.?!:;%)]}/…"))
_FRENCH_SPACED = frozenset("?!:;%")
_CLITICS = frozenset(("s", "t", "d", "m", "ll", "re", "ve"))
_OUTER_PUNCTUATION = frozenset(("...", *"\"'„“”«»()[]{}¿¡,.?!:;%…"))

LEAST_EVIDENCE = 3
MOST_EXCEPTIONS = 1000
LONGEST_UNIT = 16
LONGEST_QUOTATION = 16


def learn_spacing(lines: Iterable[Sequence[Chunk]], language: str) -> dict[str, bool]:
    """The pairs of kinds that the text mostly spaces against the default, and whether it joins them."""
    margins: Counter[tuple[str, str]] = Counter()
    for chunks in lines:
        joined = [position > 0 for chunk in chunks for position in range(len(chunk))]
        for pair, is_joined in zip(pairwise(_kinds(list(chain(*chunks)))), joined[1:], strict=True):
            margins[pair] += 1 if is_joined != _joined_by_default(*pair, language) else -1
    return {
        " ".join(pair): not _joined_by_default(*pair, language)
        for pair, margin in margins.most_common(MOST_EXCEPTIONS)
        if margin >= LEAST_EVIDENCE
    }


def detokenize(
    tokens: Sequence[str], language: str, exceptions: Mapping[str, bool], source: Sequence[Chunk] = ()
) -> str:
    """Running text. A unit of the source, like `McDonald's` or `5€`, is one again if it came through whole."""
    within_units = _within_units(tokens, source)
    pieces = list(tokens[:1])
    for position, (left, right) in enumerate(pairwise(_kinds(tokens)), 1):
        joined = position in within_units or exceptions.get(
            f"{left} {right}", _joined_by_default(left, right, language)
        )
        pieces.append(tokens[position] if joined else " " + tokens[position])
    return "".join(pieces)


def _joined_by_default(left: str, right: str, language: str) -> bool:
    if language == "fr" and right in _FRENCH_SPACED:
        return False
    is_price = right == NUMBER and len(left) == 1 and unicodedata.category(left) == "Sc"
    return left in _LEANS_RIGHT or right in _LEANS_LEFT or is_price


def _kinds(tokens: Sequence[str]) -> list[str]:
    kinds = []
    open_quotes: set[str] = set()
    for position, token in enumerate(tokens):
        if token.isalpha():
            kinds.append(WORD)
        elif token in ("'", '"', "„", "“", "”"):
            kinds.append(_quote_kind(tokens, position, open_quotes))
        elif token == ":" and 0 < position < len(tokens) - 1 and _is_time(tokens[position - 1], tokens[position + 1]):
            kinds.append(JOINER)
        else:
            kinds.append(_kind(token))
    return kinds


def _kind(token: str) -> str:
    if token[0] == "'" or token == "n't":
        return CLITIC
    if token[-1] == "'":
        return ELISION
    if token[0].isdigit():
        return NUMBER
    return token if len(token) == 1 or token in ("...", "--") else WORD


def _is_time(hours: str, minutes: str) -> bool:
    return hours.isdigit() and minutes.isdigit() and len(hours) <= 2 == len(minutes)


def _quote_kind(tokens: Sequence[str], position: int, open_quotes: set[str]) -> str:
    """Quotes alternate, and `open_quotes` follows them. An apostrophe that stands alone is no quote."""
    token = tokens[position]
    before = tokens[position - 1] if position else ""
    after = tokens[position + 1] if position + 1 < len(tokens) else ""
    if token == "'" and before.isalnum() and after in _CLITICS:
        return JOINER
    family = "'" if token == "'" else '"'
    closes = token == "”" or (family in open_quotes and token != "„")
    if closes or not after or (token == "'" and _is_possessive(tokens, position)):
        open_quotes.discard(family)
        return CLOSING
    open_quotes.add(family)
    return OPENING


def _is_possessive(tokens: Sequence[str], position: int) -> bool:
    """Tells `the states' rights` from `calls 'home'`, where a quote without another partner follows soon."""
    following = tokens[position + 1 : position + LONGEST_QUOTATION]
    return position > 0 and tokens[position - 1].endswith("s") and following.count("'") % 2 == 0


def _within_units(tokens: Sequence[str], source: Sequence[Chunk]) -> set[int]:
    """The positions of tokens that continue a chunk of the source, less the punctuation around it."""
    units = set()
    for chunk in source:
        if len(chunk) > 1:
            inner = [position for position, token in enumerate(chunk) if token not in _OUTER_PUNCTUATION]
            if inner and 0 < inner[-1] - inner[0] < LONGEST_UNIT:
                units.add(_spelling(chunk[inner[0] : inner[-1] + 1]))
    if not units:
        return set()
    prefixes = {unit[:length] for unit in units for length in range(1, len(unit) + 1)}
    within: set[int] = set()
    for start in range(len(tokens)):
        end = start + 1
        while end <= len(tokens) and (text := _spelling(tokens[start:end])) in prefixes:
            if text in units:
                within.update(range(start + 1, end))
            end += 1
    return within


def _spelling(tokens: Sequence[str]) -> tuple[str, ...]:
    return tuple(token.lower() for token in tokens)
