"""Whether a log asks about all that the parser knows.

The parser's own pairs are gone, so nothing speaks for a kind of question that the log lacks. If every question in the
log wants the closest object, the lexicon and the guide would learn that all questions do.
"""

from collections import Counter
from collections.abc import Iterable

from smtfb.semantic.feedback.cases import Target
from smtfb.semantic.parsing.parts import Parts
from smtfb.semantic.parsing.paths import Paths
from smtfb.semantic.parsing.words import Words

LEAST_OVERLAP = 0.7


def overlap(parts: Parts, questions: Iterable[Words]) -> float:
    """The mass that two distributions of stems share: that of these questions, and the parser's. Names do not count."""
    usage = parts.analyser.gazetteer.usage
    stems = (word.stem for words in questions for word in words.words)
    counts = Counter(stem for stem in stems if usage.outside[stem] > usage.inside[stem])
    old, new = usage.outside.total(), counts.total()
    return sum(min(count / new, usage.outside[stem] / old) for stem, count in counts.items())


def is_narrow(parts: Parts, questions: Iterable[Words]) -> bool:
    return overlap(parts, questions) < LEAST_OVERLAP


def with_news(parts: Parts, pairs: Iterable[tuple[Words, Target]]) -> list[tuple[Words, Target]]:
    """The pairs with an unknown word, or with a parse that the rules cannot make."""
    paths = Paths(parts)
    analysed = ((parts.analyser.analyse(words), words, target) for words, target in pairs)
    return [
        (words, target)
        for analysis, words, target in analysed
        if analysis.unknown_words or not paths.of(analysis, target.tokens, target.depths)
    ]
