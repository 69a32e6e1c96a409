"""Steps of training on their own, from and to the field's file formats. Text is split on white space, and no more."""

from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.arpa import is_arpa, write_arpa
from smtfb.errors import InputError
from smtfb.progress import log
from smtfb.storage.outputs import open_compressed, whole_output
from smtfb.text.corpus import Corpus
from smtfb.text.lines import StrPath, Text, TextFile, lines_of, name_of, read_parallel
from smtfb.training.alignment import align
from smtfb.training.kneser_ney import check_order, estimate
from smtfb.training.limits import DEFAULT_MAX_LENGTH, DEFAULT_SYMMETRIZATION, DEFAULT_WORD_ORDER
from smtfb.training.links import Alignment, unusable_pairs


def align_texts(
    source: Text,
    target: Text,
    *,
    symmetrization: str = DEFAULT_SYMMETRIZATION,
    word_order: str = DEFAULT_WORD_ORDER,
    max_length: int = DEFAULT_MAX_LENGTH,
    jobs: int | None = None,
) -> Alignment:
    """Link the words of two parallel texts. A pair with an empty side, or one over `max_length`, gets no links."""
    vocabulary = Vocabulary()
    sides = [_encode(lines, vocabulary) for lines in read_parallel([source, target], ["source", "target"])]
    skip = unusable_pairs(sides[0], sides[1], max_length)
    sides = [side.blanked(skip) for side in sides]
    return align(*sides, symmetrization=symmetrization, word_order=word_order, jobs=jobs)


def estimate_language_model(text: Text, output: StrPath, *, order: int = 4, force: bool = False) -> None:
    """Write a modified Kneser-Ney model of the text as an ARPA file, compressed if its suffix says so."""
    check_order(order)
    lines = lines_of(text)
    inputs = [lines.path] if isinstance(lines, TextFile) and lines.path != "-" else []
    with whole_output(output, force=force, inputs=inputs, is_ours=is_arpa) as work:
        corpus = _encode(lines, Vocabulary())
        if not len(corpus.words):
            raise InputError(f"{name_of(text)} has no words; give a text of one sentence a line")
        model = estimate(corpus, order)
        with open_compressed(work.result, like=output) as stream:
            write_arpa(model, stream)
    log.info("wrote %s: %s", output, ", ".join(f"{len(grams):,} {grams.shape[1]}-grams" for grams in model.grams))


def _encode(text: Text, vocabulary: Vocabulary) -> Corpus:
    return Corpus.encode(map(str.split, lines_of(text)), vocabulary)
