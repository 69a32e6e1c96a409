r"""Any string as one token, and back.

A grammar file may give characters a spelling of their own, such as `_` for a space. Whatever else would split the
token or be misread is written by its code point: `\u{9}`.
"""

import re
import sys
from collections.abc import Mapping

_CODE_POINT = r"\\u\{([0-9a-f]{1,6})\}"


class Spelling:
    def __init__(self, spellings: Mapping[str, str]) -> None:
        """`spellings` maps characters to texts that hold no backslash or space, none of which begins another."""
        self._spellings = dict(spellings)
        self._characters = {spelling: character for character, spelling in spellings.items()}
        special = r"\s\\\x00" + re.escape("".join(spellings))
        self._special = re.compile(f"[{special}]")
        self._special_or_misleading = re.compile(f"[{special}{re.escape(''.join(s[0] for s in self._characters))}]")
        self._spelt = re.compile("|".join([_CODE_POINT, *map(re.escape, self._characters)]))

    def encode(self, text: str) -> str:
        word = self._special.sub(self._spell, text)
        # The text may itself hold a spelling, and must then not be read as the character that it stands for.
        return word if self.decode(word) == text else self._special_or_misleading.sub(self._spell, text)

    def decode(self, word: str) -> str:
        return self._spelt.sub(self._character, word)

    def _spell(self, match: re.Match[str]) -> str:
        return self._spellings.get(match[0]) or f"\\u{{{ord(match[0]):x}}}"

    def _character(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return self._characters[match[0]]
        code = int(match[1], 16)
        return chr(code) if code <= sys.maxunicode else match[0]
