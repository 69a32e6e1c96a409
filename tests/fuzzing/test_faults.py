"""Each kind of damage that a checksum can miss, and each fault that fuzzing has found, as a case of its own."""

import gc
import json
import shutil
import struct
import time

import numpy as np
import pytest

import smtfb
from smtfb._ext.forest_bytes import forest_from_bytes, forest_to_bytes
from smtfb._ext.lattice import Lattice
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.cdec_input import read_segment
from smtfb.decoding.decoder import Arc
from smtfb.decoding.forests import kbest
from smtfb.decoding.language_models import read_language_model
from smtfb.errors import InputError
from smtfb.parallel import ordered_map
from smtfb.storage import arrays as storage
from smtfb.training.rule_settings import RuleSettings

NAN, HUGE = 0x7FC00000, 0x7FFFFFF0
LINES = {"translator": "wie viele Staaten grenzen an das land ?", "parser": "how many rivers are in doravia ?"}


def filled(number, first=0, stride=1):
    """Overwrites every `stride`-th group of four bytes."""

    def damage(array):
        array.reshape(-1).view(np.uint8)[: array.nbytes // 4 * 4].view(np.uint32)[first::stride] = number
        return array

    return damage


def with_table(name, change):
    def damage(array):
        tables = json.loads(array.tobytes())
        return np.frombuffer(json.dumps({**tables, name: change(tables[name])}).encode(), np.uint8)

    return damage


DAMAGE = {
    "a suffix outside the corpus": ("translator/index/suffixes", filled(HUGE)),
    "a suffix in the margin": ("translator/index/suffixes", filled(0)),
    "a word's suffixes outside the array": ("translator/index/word_starts", filled(HUGE, 1, 2)),
    "a target sentence outside the corpus": ("translator/index/sources", filled(HUGE, 0, 2)),
    "a target word outside the vocabulary": ("translator/index/targets", filled(HUGE, 0, 2)),
    "a target word that looks like a gap": ("translator/index/targets", filled(2**32 - 5, 0, 2)),
    "no target side": ("translator/index/targets", lambda array: array[:0]),
    "a lexicon without a free slot": ("translator/index/lexicon", filled(0)),
    "a lexical cost of NaN": ("translator/index/lexicon", filled(NAN, 2, 4)),
    "an empty lexicon": ("translator/index/lexicon", lambda array: array[:0]),
    "sentence starts of another shape": ("translator/index/sentence_starts", lambda array: array[None]),
    "an n-gram table without a free slot": ("translator/lm1/entries", filled(2**28, 1, 5)),
    "an n-gram table of zeros": ("translator/lm1/entries", filled(0)),
    "an n-gram's suffix outside the table": ("translator/lm1/entries", filled(HUGE, 2, 5)),
    "a cycle of suffixes": ("translator/lm1/entries", filled(5, 2, 5)),
    "an n-gram's prefix outside the table": ("translator/lm1/entries", filled(HUGE, 0, 5)),
    "a probability of NaN": ("translator/lm1/entries", filled(NAN, 3, 5)),
    "words that are not UTF-8": ("translator/vocabulary/words", filled(0xFFFFFFFF, 9, 50)),
    "a repeated word": ("translator/vocabulary/words", lambda array: np.concatenate([array, array])),
    "spellings that are not UTF-8": ("translator/spellings/text", filled(0xFFFFFFFF)),
    "too few spellings": ("translator/spellings/starts", lambda array: array[:2]),
    "spacing that is no table": ("translator/target/conventions", with_table("spacing", lambda _: True)),
    "an association with no rule": ("parser/lexicon/associations", filled(HUGE, 0, 6)),
    "an association of NaN": ("parser/lexicon/associations", filled(NAN, 1, 6)),
    "associations outside the array": ("parser/lexicon/starts", filled(HUGE, 1)),
    "a guide's weight of NaN": ("parser/guide/weights", filled(NAN, 3, 4)),
    "a tagger's weight of NaN": ("parser/tagger/weights", filled(NAN)),
    "infinite content": ("parser/tables/json", with_table("content", lambda shares: [1e308] * len(shares))),
    "a number for a flag": ("parser/tables/json", with_table("fragments", lambda old: [*old, ["state", [], 2]])),
    "a short calibration": ("parser/tables/json", with_table("calibration", lambda values: values[1:])),
    "stems that are numbers": ("parser/tables/json", with_table("stems", lambda stems: list(range(len(stems))))),
    "a grammar that is no text": ("parser/tables/json", with_table("grammar", lambda _: [True, "name"])),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_damage_under_a_right_checksum_is_refused(demo_files, tmp_path, case):
    place, damage = DAMAGE[case]
    kind, part, name = place.split("/")
    model = shutil.copytree(demo_files / kind, tmp_path / kind, ignore=shutil.ignore_patterns(part))
    arrays = dict(storage.load_arrays(demo_files / kind / part))
    storage.save_arrays(model / part, arrays | {name: damage(arrays[name].copy())})
    with pytest.raises(InputError, match=f"{model}.* is damaged"):
        smtfb.load(model).kbest(LINES[kind], 5)


def test_damage_between_the_blocks_of_a_checksum_is_found_in_use(demo_files, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "BLOCK_BYTES", 4)
    monkeypatch.setattr(storage, "BLOCKS", 1)
    model = shutil.copytree(demo_files / "translator", tmp_path / "model")
    for part in filter(lambda path: path.is_dir(), list(model.iterdir())):
        arrays = {file.stem: np.load(file) for file in part.glob("*.npy")}
        shutil.rmtree(part)
        storage.save_arrays(part, arrays)
    np.load(model / "index/suffixes.npy", mmap_mode="r+")[1:] = -1
    opened = smtfb.load(model)
    with pytest.raises(InputError, match=r"index/suffixes\.npy is damaged"):
        opened.translate(LINES["translator"])


def test_a_setting_of_the_wrong_type(demo_files, tmp_path):
    manifest = shutil.copytree(demo_files / "parser", tmp_path / "parser") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"question_language": "en"', '"question_language": 3'))
    with pytest.raises(InputError, match="is damaged"):
        smtfb.load(manifest.parent)


def test_stored_forests_with_odd_features_or_words(demo_files):
    model = smtfb.load(demo_files / "translator")
    stored = forest_to_bytes(model.decoder.forest(model.prepare("xyz").chart, model.weights))

    def features_of(content):
        return kbest(forest_from_bytes(content, model.decoder.vocabulary), model.weights, 1).features(0)

    assert features_of(stored)["PassThrough"] == 1
    with pytest.raises(ValueError, match="damaged"):
        features_of(stored[:-4] + struct.pack("I", NAN))
    with pytest.raises(InputError, match="damaged"):
        features_of(stored[:-12] + struct.pack("=Qf", 1, 1))
    with pytest.raises(ValueError, match="utf-8"):
        features_of(stored.replace(b"xyz", b"x\xffz"))


def test_a_pattern_may_have_more_words_than_the_span_where_an_arc_skips_them(demo_files):
    model, words = smtfb.load(demo_files / "translator"), ["wie", "viele", "kinder", "leben", "in", "berlin", "?"]
    (rules,) = model.rule_sources(model.decoder.functions, RuleSettings(max_span=2, max_symbols=7))
    positions = [[Arc(word, 1, None, {}), Arc("xyz", len(words) - start, None, {})] for start, word in enumerate(words)]
    assert len(rules.grammar(Lattice(Vocabulary(model.decoder.vocabulary), positions))) > len(words)


def test_a_language_model_whose_name_is_too_long():
    with pytest.raises(InputError, match="cannot read"):
        read_language_model("a" * 5000)


def test_a_lattice_of_unclosed_quotes_is_refused():
    """Matching each of them to the end of the line would take hours."""
    with pytest.raises(ValueError, match="malformed"):
        read_segment("((('" + "\\'" * 900_000)


def test_empty_words_cannot_multiply_costs_without_bound():
    costs = ", ".join(f"'Cost{number}': 1" for number in range(10_000))
    words = "('a',0,1)," * 10_000
    with pytest.raises(ValueError, match="costs; prune it"):
        read_segment(f"((('*EPS*',{{{costs}}},1),),({words}),)")


def test_threads_may_read_lattices_at_once():
    """The collector's callback hands the GIL over in the middle of building a syntax tree."""
    line = "(" + "(('a',0.5,1),)," * 2000 + ")"

    def length(depth):
        return length(depth - 1) if depth else len(read_segment(line).source)

    gc.callbacks.append(lambda *_: time.sleep(0.0001))
    try:
        assert list(ordered_map(length, range(4), jobs=4)) == [2000] * 4
    finally:
        gc.callbacks.pop()
