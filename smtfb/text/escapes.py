r"""Words that a file format would take for its own syntax.

Such a word is written with one more leading backslash: `|||` as `\|||`, and `\|||` as `\\|||`. Every other word is
written as it is, so files without these words are exactly the field's formats.
"""

import re


class Escapes:
    def __init__(self, reserved: str) -> None:
        self._reserved = re.compile(rf"\\*(?:{reserved})")

    def escape(self, word: str) -> str:
        return "\\" + word if self._reserved.fullmatch(word) else word

    def unescape(self, word: str) -> str:
        return word[1:] if word.startswith("\\") and self._reserved.fullmatch(word) else word


ARPA = Escapes(r"<s>|</s>|<unk>|<UNK>")
GRAMMAR = Escapes(r"\|\|\||\[.+\]")
FIELDS = Escapes(r"\|\|\||\(\(\('.*")
"""Lines whose fields are parted by `|||`: k-best lists, and the decoder's input, where `((('` opens a lattice."""
