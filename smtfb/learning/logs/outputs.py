"""From an output as the user saw it back to the decoder's tokens.

Restoring case and spacing loses information: `u.s .` and `u.s.` give one text, and reading it gives only one of them.
"""

import re
from typing import Any

from smtfb._ext.derivations import Derivations
from smtfb._ext.forest import Forest
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Arc, Positions
from smtfb.decoding.forests import any_of, kbest, restrict
from smtfb.training.chart_model import ChartModel, Prepared
from smtfb.training.model import Model
from smtfb.training.translator import Translator

MOST_READINGS = 64
"""Token sequences of one text that are told apart in a forest."""

_ATOM = re.compile(r"@-@|[^\W_]+|.")
_MOST_ATOMS = 32


def restores_text(model: Model[Any]) -> bool:
    """Whether it changes the case and spacing of its tokens when it writes them."""
    return isinstance(model, Translator) and model.target_form.tokenizer is not None


def force_text(model: ChartModel[Any], prepared: Prepared[Any], text: str, weights: Weights) -> Derivations:
    """The best derivation of the text's tokens, or failing that of the same characters cut or cased otherwise."""
    tokens = model.read_output(text)
    forced = model.force(prepared, tokens, weights)
    if len(forced) or not restores_text(model):
        return forced
    return model.decoder.force(prepared.chart, readings(tokens, prepared.chart.vocabulary), weights)


def restrict_to_text(
    model: ChartModel[Any], forest: Forest, text: str, prepared: Prepared[Any] | None = None
) -> Forest:
    """The derivations that the user would see as this text.

    Without `prepared` nothing can be written out, and those that differ only in spacing or case count as well.
    """
    tokens = model.read_output(text)
    if not restores_text(model):
        return restrict(forest, tokens.split())
    alike = restrict(forest, readings(tokens, forest.vocabulary))
    if prepared is None or len(found := kbest(alike, model.weights, MOST_READINGS)) < 2:
        return alike
    same = [
        output
        for index, output in enumerate(found.outputs())
        if output == tokens or model.read_output(model.write(prepared, found, index)) == tokens
    ]
    return restrict(alike, any_of(same)) if same else alike


def readings(tokens: str, vocabulary: Vocabulary) -> Positions:
    """A lattice of the known words that spell the tokens: cut elsewhere at punctuation, or in another case."""
    atoms: list[str] = []
    whole: dict[int, int] = {}
    for token in tokens.split():
        start = len(atoms)
        atoms += ("-" if atom == "@-@" else atom for atom in _ATOM.findall(token))
        whole[start] = len(atoms)
    positions = []
    for start in range(len(atoms)):
        ends = {*range(start + 1, _last_end(atoms, start) + 1), whole.get(start, start + 1)}
        spellings = ((word, end - start) for end in sorted(ends) for word in _cases("".join(atoms[start:end])))
        positions.append([Arc(word, distance, None, {}) for word, distance in spellings if word in vocabulary])
    return positions


def _last_end(atoms: list[str], start: int) -> int:
    """No token reaches over the space between two words."""
    end = start + 1
    while end < min(len(atoms), start + _MOST_ATOMS) and not (atoms[end - 1].isalnum() and atoms[end].isalnum()):
        end += 1
    return end


def _cases(word: str) -> list[str]:
    if word == "-":
        return [word, "@-@"]
    return list(dict.fromkeys((word, word.lower(), word[0].lower() + word[1:], word[0].upper() + word[1:])))
