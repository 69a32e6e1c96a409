"""cdec's files, well formed and not."""

import random

import pytest

from smtfb.decoding.cdec import CdecSystem
from smtfb.decoding.cdec_config import CdecConfig
from smtfb.decoding.cdec_input import read_segment
from smtfb.errors import InputError
from tiny import write

GRAMMAR = [
    "[X] ||| a ||| p ||| 1 Cost=-2e-1",
    "[X] ||| b ||| q ||| 2 ||| 0-0",
    "[X] ||| [X,2] c [X,1] ||| [X,1] [2] |||",
]


def outputs(tmp_path, lines, grammar=GRAMMAR, options=(), k=10):
    file = grammar if not isinstance(grammar, list) else write(tmp_path / "grammar", grammar)
    system = CdecSystem(CdecConfig.read([f"grammar={file}", *options]), ["PhraseModel_0 1", "LatticeCost_0 -1"])
    return [
        {h.output: pytest.approx(h.score) for h in result.hypotheses} for _, result in system.decode(lines, k, jobs=1)
    ]


def test_sentences_forced_targets_and_no_parse(tmp_path):
    lines = ["a c b", "a b ||| p q", "a b ||| q p", "z", ""]
    assert outputs(tmp_path, lines) == [{"q p": 3}, {"p q": 3}, {}, {}, {}]


def test_span_limit_goal_and_pass_through(tmp_path):
    assert outputs(tmp_path, ["a c b"], options=["scfg_max_span_limit=2"]) == [{}]
    assert outputs(tmp_path, ["a b", "a"], options=["goal=X", "scfg_no_hiero_glue_grammar=true"]) == [{}, {"p": 1}]
    assert outputs(tmp_path, ["z a"], options=["add_pass_through_rules=true"]) == [{"z p": 1, "z a": 0}]


def test_empty_words_in_a_lattice(tmp_path):
    lattice = "((('*EPS*',0.5,1),('a',0,1),),(('b',0,1),),(('*EPS*',0.25,1),('a',0,1),),)"
    assert outputs(tmp_path, [lattice]) == [{"p q p": 4, "p q": 2.75, "q p": 2.5, "q": 1.25}]


def test_a_grammar_as_windows_saves_it(tmp_path):
    (tmp_path / "saved").write_bytes("\r\n\r\n".join(GRAMMAR).encode("utf-8-sig"))
    assert outputs(tmp_path, ["a c b"], tmp_path / "saved") == [{"q p": 3}]


def test_a_tag_gives_the_id_and_grammars():
    segment = read_segment("""<seg id=7 grammar1='b c' grammar="a" other="x">w </seg> </seg> """)
    assert segment == (["w", "</seg>"], None, ["a", "b c"], "7")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("a ||| p", "a rule looks like"),
        ("[X] ||| a", "needs a source side"),
        ("[X] ||| ||| p", "needs a source side"),
        ("[X] ||| [X] a ||| p", "each non-terminal"),
        ("[X] ||| [X] a ||| [1] [1]", "each non-terminal"),
        ("[X] ||| a ||| [2]", "each non-terminal"),
        ("[X] ||| a ||| p ||| Cost=nan", "not a feature value"),
        ("[X] ||| a ||| p ||| Cost=0,5", "not a feature value"),
        ("[X] ||| a ||| p ||| Cost=", "not a feature value"),
        (f"[X] ||| {'a ' * 1001} ||| p", "at most 1,000"),
    ],
    ids=lambda value: value[:40],
)
def test_a_malformed_rule_is_named(tmp_path, rule, message):
    with pytest.raises(InputError, match=f"grammar, line 4: .*{message}"):
        outputs(tmp_path, ["a"], [*GRAMMAR, rule])


@pytest.mark.parametrize(
    "line",
    ["((('a',0,2),),)", "((('a',0,0),),)", "((('a',0,1),)", "((('a','b',1),),)", "<seg id='1> a", "a ||| b ||| c"],
)
def test_a_malformed_input_is_named(tmp_path, line):
    with pytest.raises(InputError, match="line 2"):
        outputs(tmp_path, ["a", line])


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("beam_prune=3", "beam_prune"),
        ("formalism=pb", "formalism"),
        ("feature_function=NonLatinCount", "NonLatinCount"),
        ("feature_function=KLanguageModel -x lm", "-x"),
        ("k_best=many", "k_best"),
        ("unique_k_best=false", "unique_k_best"),
        ("grammar", "option=value"),
    ],
)
def test_an_unsupported_option_is_named(line, named):
    with pytest.raises(InputError, match=f"line 2: .*{named}"):
        CdecConfig.read(["# comment", line])


def test_scrambled_files_give_a_result_or_an_error(tmp_path):
    chance, errors = random.Random(0), 0

    def scrambled(text):
        place = chance.randrange(len(text))
        return text[:place] + chance.choice(["", *"[]|,1 =\\('-", "99999999999"]) + text[place + chance.randrange(3) :]

    for _ in range(400):
        try:
            outputs(tmp_path, ["a c b"], list(map(scrambled, GRAMMAR)))
            outputs(tmp_path, [scrambled("((('a',0.5,1),('b',{'F':1},2),),(('b',0,1),),) ||| p q")])
        except InputError:
            errors += 1
    assert 0 < errors < 400
