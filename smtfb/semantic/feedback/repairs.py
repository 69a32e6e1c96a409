"""Finds the parses that agree with the verdicts on a wrong one.

The searches are: a free one; one that starts otherwise; and one that keeps all that was not rejected, and fills the
gaps. Then the gaps are filled literally, as if the words that the kept part leaves untranslated were unknown. That
copies them into strings for which there is no rule yet.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

from smtfb.semantic.feedback.cases import Case
from smtfb.semantic.feedback.verdicts import Judged
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.fragments import Kind
from smtfb.semantic.parsing.parts import Parts
from smtfb.semantic.parsing.paths import Path, Paths
from smtfb.semantic.parsing.words import Span, Words
from smtfb.semantic.trees import Tree

FREE_WIDTH, FREE_MARGIN, GAP_WIDTH, LITERAL_WIDTH = 16, 12.0, 16, 24
LOOSE = 0.35
"""A word with more content left than this is untranslated."""

Rule: TypeAlias = tuple[str, str]
"""What a step writes, however it does so: all but its last token, and that. `keyval/shop` and `bakery`, for example."""


class Written(NamedTuple):
    """A step of a derivation."""

    rule: Rule
    fragment: int
    tokens: range
    copied: Span | None
    is_string: bool
    """Whether it ends in a string that is no copied name or number."""
    score: float


class Repair(NamedTuple):
    steps: Sequence[Written]
    score: float | None = None
    """The guide's log probability, if an ordinary search found it."""
    literal_score: float | None = None
    """How far it is behind the best parse of the literal search, if that found it."""
    edit: bool = False
    """Whether it only puts words of the question in place of a rejected string."""


class Repairs(NamedTuple):
    words: Words
    logged: Sequence[Written]
    kept: Sequence[Written]
    """The logged steps that nothing was rejected in."""
    loose: Sequence[int]
    """The positions of the words that these leave untranslated."""
    found: dict[Tree, Repair]


class Repairer:
    def __init__(self, parts: Parts) -> None:
        self._analyser, self._paths = parts.analyser, Paths(parts)
        self._language, self._fragments = parts.language, parts.automaton.fragments
        self._rules = [("/".join(fragment.parts[:-1]), fragment.parts[-1]) for fragment in self._fragments]
        self.known: dict[str, set[str]] = {}
        """The rules that copy nothing, by family."""
        for (family, text), fragment in zip(self._rules, self._fragments, strict=True):
            if not fragment.copies:
                self.known.setdefault(family, set()).add(text)
        self._strings = [bool(f.leaves) and f.copies in (Kind.NONE, Kind.WORD) for f in self._fragments]

    def logged_steps(self, case: Case, analysis: Analysis) -> list[Written]:
        """There are none if this parser cannot make the logged parse."""
        found = self._paths.of(analysis, case.logged.tokens, case.logged.depths)
        return self._written(analysis, found[0]) if found else []

    def repairs(self, case: Case, steps: Sequence[Written], wrong: Collection[int]) -> Repairs:
        """`steps` are the logged ones, and `wrong` the positions of the tokens that are to go."""
        analysis, tokens, depths = self._analyser.analyse(case.words), case.logged.tokens, case.logged.depths
        kept = [step for step in steps if not any(token in wrong for token in step.tokens)]
        gaps = _gaps(depths, steps, wrong)
        paths = self._paths.best(analysis, FREE_WIDTH, FREE_MARGIN)
        paths += self._paths.best(analysis, FREE_WIDTH, avoided=steps[0].fragment) if steps and 0 in wrong else []
        paths += self._paths.filling(analysis, tokens, depths, gaps, GAP_WIDTH) if gaps else []
        found = {
            tree: Repair(self._written(analysis, path), path.log_probability)
            for tree, path in self._agreeing(case.judged, analysis, paths)
        }
        repairs = Repairs(case.words, steps, kept, self._loose(case.words, kept), found)
        if gaps and repairs.loose:
            self._add_literal(case, gaps, repairs)
        return repairs

    def _add_literal(self, case: Case, gaps: Collection[int], repairs: Repairs) -> None:
        names = [s.copied for s in repairs.kept if s.copied and self._fragments[s.fragment].copies == Kind.NAME]
        analysis, found = self._analyser.literally(case.words, repairs.loose, names), repairs.found
        paths = self._paths.filling(analysis, case.logged.tokens, case.logged.depths, gaps, LITERAL_WIDTH)
        agreeing = list(self._agreeing(case.judged, analysis, paths))
        for tree, path in agreeing:
            behind = path.log_probability - agreeing[0][1].log_probability
            found[tree] = (found.get(tree) or Repair(self._written(analysis, path)))._replace(literal_score=behind)
        texts = list(dict.fromkeys(mention.text for mention in analysis.mentions if mention.kinds == Kind.WORD))
        for place, step in enumerate(repairs.logged):
            for rule, labels in self._edits(step, texts) if step.is_string and step not in repairs.kept else ():
                tree = _relabelled(case.logged.tree, labels)
                if self._language.start in self._language.types_of(tree) and case.judged.agrees(self._language, tree):
                    edited = [*repairs.logged[:place], step._replace(rule=rule), *repairs.logged[place + 1 :]]
                    found[tree] = (found.get(tree) or Repair(edited))._replace(edit=True)

    def _edits(self, step: Written, texts: Sequence[str]) -> Iterator[tuple[Rule, dict[int, str]]]:
        """A string gives way to words of the question. Its family stays, or is one that other words spell."""
        head = step.rule[0].rpartition("/")[0]
        keys = [key for key in texts if head and f"{head}/{key}" in self.known]
        for text in texts:
            last = {step.tokens[-1]: self._language.unspell(text)}
            yield (step.rule[0], text), last
            for key in (key for key in keys if key not in text):
                yield (f"{head}/{key}", text), {step.tokens[-2]: self._language.unspell(key), **last}

    def _agreeing(self, judged: Judged, analysis: Analysis, paths: Sequence[Path]) -> Iterator[tuple[Tree, Path]]:
        """Each tree once, likeliest first."""
        seen = {judged.tree}
        for path in sorted(paths, reverse=True):
            if (tree := self._paths.tree(analysis, path)) not in seen:
                seen.add(tree)
                if judged.agrees(self._language, tree):
                    yield tree, path

    def _written(self, analysis: Analysis, path: Path) -> list[Written]:
        steps, spans = [], self._paths.tokens(path)
        for number, mention, tokens, score in zip(path.fragments, path.mentions, spans, path.scores, strict=True):
            rule, copied = self._rules[number], None
            if mention >= 0:
                rule, copied = (rule[0], analysis.mentions[mention].text), analysis.mentions[mention][:2]
            if not self._fragments[number].closes:
                steps.append(Written(rule, number, tokens, copied, self._strings[number], score))
        return steps

    def _loose(self, words: Words, kept: Sequence[Written]) -> list[int]:
        lexicon, fragments = self._analyser.lexicon, {step.fragment for step in kept}
        copied = {position for step in kept if step.copied for position in range(*step.copied)}
        return [
            position
            for position, word in enumerate(words.words)
            if position not in copied and word.spelling.isalpha() and lexicon.left_of(word.stem, fragments) > LOOSE
        ]


def _gaps(depths: Sequence[int], steps: Sequence[Written], wrong: Collection[int]) -> set[int]:
    """The roots of the subtrees in which every step has a wrong token."""
    spoilt = [step.tokens for step in steps if any(token in wrong for token in step.tokens)]
    tokens, gaps = {token for span in spoilt for token in span}, set()
    for root in (span.start for span in spoilt):
        end = next((place for place in range(root + 1, len(depths)) if depths[place] <= depths[root]), len(depths))
        if tokens.issuperset(range(root, end)):
            gaps.add(root)
    return gaps


def _relabelled(tree: Tree, labels: Mapping[int, str]) -> Tree:
    """`labels` are by position in pre-order."""
    positions = count()

    def visit(node: Tree) -> Tree:
        return Tree(labels.get(next(positions), node.label), tuple(map(visit, node.children)), node.quoted)

    return visit(tree)
