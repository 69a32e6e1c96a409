"""The form of one side of a model's text, and the way between it and the text that users read and write."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from types import MappingProxyType

import numpy as np

from smtfb.errors import InputError
from smtfb.storage.arrays import damaged_array, load_arrays, save_arrays
from smtfb.text.casing import Truecaser, capitalized, sentence_starts, with_source_case
from smtfb.text.conventions import Conventions, evidence_against, sample
from smtfb.text.spacing import detokenize, learn_spacing
from smtfb.text.tokenizer import Chunk, Tokenizer
from smtfb.text.word_table import WordTable

_ENTITIES = {"&": "amp", "|": "#124", "<": "lt", ">": "gt", "'": "apos", '"': "quot", "[": "#91", "]": "#93"}
_ESCAPES = str.maketrans({character: f"&{name};" for character, name in _ENTITIES.items()})


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    """What the model sees."""
    spellings: list[str]
    """The same tokens as the user wrote them."""
    chunks: Sequence[Chunk] = ()
    """The spellings of raw text, grouped where no space parted them."""


@dataclass(frozen=True)
class Form:
    """Immutable; threads may share one."""

    conventions: Conventions
    truecaser: Truecaser
    tokenizer: Tokenizer | None
    """None if text is taken and given back as tokens."""

    @classmethod
    def learn(
        cls, lines: Sequence[str], *, tokenized: bool, language: str | None
    ) -> tuple["Form", Iterator[list[str]]]:
        """The form of a training text, and the words of each of its lines."""
        conventions = Conventions.observe(lines, tokenized, language)
        tokenizer = None if tokenized else Tokenizer(conventions.language)
        sentences: Iterable[Sequence[str]] = ()
        if tokenizer:
            spacing = learn_spacing(map(tokenizer.chunks, sample(lines)), conventions.language)
            conventions = replace(conventions, spacing=spacing)
            sentences = (list(chain.from_iterable(tokenizer.chunks(line))) for line in lines)
        elif not conventions.capitalized:  # The text came truecased, so raw input has to be truecased too.
            sentences = map(str.split, lines)
        form = cls(conventions, Truecaser.learn(() if conventions.lowercase else sentences), tokenizer)
        return form, (form.read(line).words for line in lines)

    @property
    def tokenized(self) -> bool:
        """Whether the model was trained on tokenised text."""
        return self.conventions.tokenized

    @property
    def lowercase(self) -> bool:
        return self.conventions.lowercase

    def for_raw_input(self) -> "Form":
        """The form that reads and writes raw text, whatever the model was trained on."""
        if self.tokenizer:
            return self
        return replace(self, tokenizer=Tokenizer(self.conventions.language, self.conventions.split_hyphens))

    def read(self, line: str) -> Sentence:
        if not self.tokenizer:
            return Sentence(line.split(), line.split())
        chunks = self.tokenizer.chunks(line)
        spellings = list(chain.from_iterable(chunks))
        words = [token.lower() for token in spellings] if self.lowercase else self.truecaser.truecase(spellings)
        if self.conventions.escaped:
            words = [word.translate(_ESCAPES) for word in words]
        return Sentence(words, spellings, chunks)

    def write(
        self, words: Sequence[str], source: Sentence | None = None, copied: Mapping[int, str] = MappingProxyType({})
    ) -> str:
        """Output text. `copied` gives, by position, the spellings of the words that were passed through."""
        tokens = self._with_case(words, source) if self.tokenizer else list(words)
        for position, spelling in copied.items():
            tokens[position] = spelling
        if not self.tokenizer:
            return " ".join(tokens)
        text = detokenize(tokens, self.conventions.language, self.conventions.spacing, source.chunks if source else ())
        return text.replace(" @-@ ", "-").replace("@-@", "-") if self.conventions.split_hyphens else text

    def check(self, lines: Sequence[str], name: str) -> None:
        """Refuse a text that is plainly in the other form."""
        if not self.tokenizer:
            remedy = "the model was trained with --tokenized, so add --raw"
        elif self.tokenized:
            remedy = "the model was trained with --tokenized, so leave out --raw"
        else:
            remedy = "the model was trained on raw text, so give it raw text, or train one with --tokenized"
        _refuse_other_form(lines, name, not self.tokenizer, remedy)

    def save(self, folder: Path) -> None:
        """Write a new folder. The conventions are JSON inside an array, so that the checksum covers them too."""
        conventions = np.frombuffer(json.dumps(asdict(self.conventions)).encode(), np.uint8)
        save_arrays(folder, {"conventions": conventions, **self.truecaser.lowercase_words.arrays})

    @classmethod
    def load(cls, folder: Path) -> "Form":
        arrays = load_arrays(folder)
        conventions = Conventions(**json.loads(arrays["conventions"].tobytes()))
        if not (isinstance(conventions.language, str) and isinstance(conventions.spacing, dict)):
            raise damaged_array(arrays["conventions"])
        form = cls(conventions, Truecaser(WordTable(arrays)), None)
        return form if conventions.tokenized else form.for_raw_input()

    def _with_case(self, words: Sequence[str], source: Sentence | None) -> list[str]:
        tokens = list(map(unescape, words) if self.conventions.escaped else words)
        if self.lowercase and source:
            tokens = with_source_case(tokens, source.spellings)
        if self._capitalizes(source):
            for start in sentence_starts(tokens):
                tokens[start] = capitalized(tokens[start])
            if self.lowercase and self.conventions.language == "en":
                tokens = ["I" if token == "i" else token for token in tokens]
        return tokens

    def _capitalizes(self, source: Sentence | None) -> bool:
        """Sentences start with a capital if those in training did; if not, the output follows its source."""
        if self.conventions.capitalized:
            return True
        if source is None:
            return self.tokenized
        first = next((token[0] for token in source.spellings if token[0].isalpha()), "")
        return first.isupper() or (self.tokenized and not first.islower())


def unescape(word: str) -> str:
    if "&" in word:
        for character, name in reversed(_ENTITIES.items()):
            word = word.replace(f"&{name};", character)
    return word


def check_training_form(lines: Sequence[str], name: str, tokenized: bool) -> None:
    """Refuse a text that is plainly not in the form that it is said to be in."""
    _refuse_other_form(lines, name, tokenized, "leave out --tokenized" if tokenized else "add --tokenized")


def _refuse_other_form(lines: Sequence[str], name: str, tokenized: bool, remedy: str) -> None:
    if line := evidence_against(lines, tokenized):
        problem = "raw, with punctuation attached to words" if tokenized else "tokenised, with punctuation set apart"
        raise InputError.at(name, line, f"the text is {problem}; {remedy}")
