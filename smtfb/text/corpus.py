"""Sentences as integers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.vocabulary import Vocabulary


@dataclass(frozen=True)
class Corpus:
    """Sentence i is `words[starts[i]:starts[i + 1]]`, as ids of `vocabulary`, which other corpora may share."""

    vocabulary: Vocabulary
    words: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def encode(cls, sentences: Iterable[Sequence[str]], vocabulary: Vocabulary) -> "Corpus":
        """Encode tokenised sentences, adding their words to the vocabulary."""
        words, starts = vocabulary.add_sentences(sentences)
        return cls(vocabulary, np.frombuffer(words, np.int32), np.frombuffer(starts, np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def sentence(self, index: int) -> list[str]:
        return [self.vocabulary[word] for word in self.words[self.starts[index] : self.starts[index + 1]]]

    def blanked(self, blank: NDArray[np.bool_]) -> "Corpus":
        """A copy with the marked sentences emptied, so that all others keep their numbers."""
        starts = np.concatenate(([0], np.cumsum(np.where(blank, 0, self.lengths))))
        return Corpus(self.vocabulary, self.words[np.repeat(~blank, self.lengths)], starts)
