"""Warnings about training pairs that are valid, but will not give the parser that their author expects."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from smtfb._ext.name_tagger import LONGEST_NAME
from smtfb.errors import excerpt
from smtfb.progress import log
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.fragments import Copy
from smtfb.semantic.parsing.words import Words
from smtfb.semantic.trees import Tree

LEAST_UNCOPIED, UNCOPIED_SHARE = 5, 0.2


def warn_of_spacing(language: Language, parses: Sequence[str], trees: Sequence[Tree]) -> None:
    """Outputs are scored as text, so they should be spaced as the parses are."""
    respaced = [tree for parse, tree in zip(parses, trees, strict=True) if language.write(tree) != parse.strip()]
    if 2 * len(respaced) > sum(any(len(node.children) > 1 for node in tree.nodes()) for tree in trees):
        log.warning(
            f"the parser will print {excerpt(language.write(respaced[0]))}, which is not how the parses are spaced; "
            f'set %separator in {language.name} to "," or ", "'
        )


def warn_of_long_names(names: Sequence[Mapping[int, Copy]]) -> None:
    if long := [copy.text for copies in names for copy in copies.values() if copy.end - copy.start > LONGEST_NAME]:
        log.warning(
            f"{len(long):,} names such as {excerpt(long[0])} have more than {LONGEST_NAME} words and marks, "
            "which is the most that a parser copies"
        )


def warn_of_unmarked_names(
    language: Language, questions: Sequence[Words], trees: Sequence[Tree], rewritten: Sequence[Mapping[int, Copy]]
) -> None:
    """Where many strings of a type are rare and stand in their questions, the grammar probably lacks a `%names`.

    In a grammar without any names they need not be rare, since synthetic pairs often repeat a short list of them.
    """
    has_names = any(production.is_name for production in language.productions)
    by_type: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    for words, tree, copies in zip(questions, trees, rewritten, strict=True):
        for position, (node, production) in enumerate(zip(tree.nodes(), language.derivation(tree), strict=True)):
            if production.quoted and production.is_open and not production.is_name:
                spelt = position not in copies and node.label.lower() in words.text.lower()
                by_type[production.type].append((node.label, spelt))
    for strings in by_type.values():
        counts = Counter(text for text, _ in strings)
        uncopied = [text for text, spelt in strings if spelt and (counts[text] == 1 or not has_names)]
        if len(set(uncopied)) >= LEAST_UNCOPIED and len(uncopied) >= UNCOPIED_SHARE * len(strings):
            log.warning(
                f"{len(uncopied):,} strings such as {excerpt(uncopied[0])} stand in their questions, but the parser "
                f"cannot copy them; list their type under %names in {language.name}"
            )
