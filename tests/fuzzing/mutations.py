"""Random damage to text, to JSON and to arrays. Each function takes its chances from a seeded `random.Random`."""

import copy
import math
import re

import numpy as np

ODD_TOKENS = [
    *b"0 -0 1 -1 2 64 65 1000 99999999999999999999 1e30 -1e30 1e39 1e-400 nan inf -inf 0x10 1_0 . - = a= =1".split(),
    *rb"""||| [ ] [] [X] [S] [1] [2] [0] [,1] [X,1] [X,2] [S,1] [X,999] [Goal] \ \[a] \||| # % /* ' " ''""".split(),
    *rb"( ) , () (((' {} None True *EPS* <s> </s> <unk> <seg </seg> \data\ \end\ -> | @ @0 @s :- _".split(),
    *(b"", b" ", b"\t", b"\r", b"\n", b"\0", b"\xff", b"\xc3", b"\xed\xa0\x80", b"\\ud800"),
    *(text.encode() for text in ("\ufeff", "\u2028", "\xa0", "\x85", "²", "٣", "İ", "😀")),
]
ODD_NUMBERS = b"0 -0 1 2 3 7 1e30 -1e30 -1e-45 1e-300 -99 -inf 2147483647 4294967296 0.99999999999999999".split()
ODD_VALUES = [None, True, 0, -1, 1, 3, 17, 10**6, 2**31, 10**30, 0.5, 1e308, math.nan, math.inf, "", "a b", [], {}]
ODD_INTEGERS = [0, 1, -1, -2, 63, 64, 255, 2**26, 2**30, 2**31 - 1, -(2**31), 0x7F800000, 0x7FC00000, 0x7F7FFFFF]
_NUMBER = re.compile(rb"-?\d+\.\d+|-\d+|\d{3,}")


def mutated_text(text, chance):
    """Bytes with other numbers, or with a few tokens or lines replaced, dropped, moved or repeated."""
    if chance.random() < 0.2:  # This keeps the syntax, and so reaches the code behind a reader.
        share = chance.choice([0.02, 0.3])
        return _NUMBER.sub(lambda number: chance.choice(ODD_NUMBERS) if chance.random() < share else number[0], text)
    for _ in range(chance.choice([1, 1, 1, 2, 2, 4, 12])):
        pattern = chance.choice([rb"\w+|\W", rb"\w+|\W", rb"\S+|\s", rb"[^\n]+\n?|\n"])
        parts = re.findall(pattern, text) or [b""]
        here, other = chance.randrange(len(parts)), chance.choice(parts)
        stretch = slice(here, here + chance.choice([1, 1, 1, 2, 3, 8]))
        repeats = min(chance.choice([2, 70, 1100, 30_000]), 100_000 // max(1, len(b"".join(parts[stretch]))))
        odd = chance.choice(ODD_TOKENS)
        choices = [[odd], [other], [], [odd, *parts[stretch]], [other, *parts[stretch]], [chance.randbytes(1)]]
        if chance.random() < 0.12:
            parts[stretch] *= repeats
        elif chance.random() < 0.03:
            del parts[here:]
        else:
            parts[stretch] = chance.choices(choices, [6, 6, 2, 3, 3, 1])[0]
        text = b"".join(parts)
    return text


def mutated_json(value, chance):
    """A copy with one member, at any depth, replaced or dropped."""
    parent = value = copy.deepcopy(value)
    while True:
        key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and chance.random() < 0.85):
            break
        parent = parent[key]
    if chance.random() < 0.15:
        del parent[key]
    else:
        siblings = list(parent.values() if isinstance(parent, dict) else parent)
        parent[key] = chance.choice(chance.choice([ODD_VALUES, ODD_VALUES, siblings]))
    return value


def mutated_bytes(content, chance):
    """As many bytes, with some overwritten: as by flipped bits, a lost block or one from elsewhere."""
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 3, 10, 100]) if content else 0):
        start, size = chance.randrange(len(content)), chance.choice([1, 4, 20, 160, 4000])
        elsewhere = chance.randrange(len(content)) // 4 * 4
        number = chance.choice([chance.choice(ODD_INTEGERS), chance.randrange(300), chance.randrange(len(content))])
        start, new = chance.choice(
            [
                (start, bytes([content[start] ^ 1 << chance.randrange(8)])),
                (start // 4 * 4, number.to_bytes(4, "little", signed=True)),
                (start // 4 * 4, content[elsewhere : elsewhere + size]),
                (start, chance.choice([bytes(size), b"\xff" * size, chance.randbytes(size)])),
            ]
        )
        content[start : start + len(new)] = new[: len(content) - start]
    return bytes(content)


def mutated_array(array, chance):
    """Mostly other content in the same shape; sometimes another shape or type."""
    if chance.random() < 0.85:
        return np.frombuffer(mutated_bytes(array.tobytes(), chance), array.dtype).reshape(array.shape)
    as_bytes = np.frombuffer(array.tobytes(), np.uint8)
    shorter = array[: chance.choice([0, 1, len(array) // 2, -1])]
    return chance.choice([shorter, shorter, np.concatenate([array, array]), array[::-1], array[None], as_bytes])
