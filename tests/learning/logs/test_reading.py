import csv
import gzip
import io
import json
import random

import pytest

from smtfb import InputError, Log

ROWS = [("Grüß Gott", "hello", 0.75), ('"Nein", sagt er', '"No," he says', 0.0), ("a;b", "a, b", 1.0)]
HEADER = ("source", "output", "reward")
LINES = "".join(json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) + "\n" for row in ROWS)


def table(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def plain(rows=ROWS):
    return "".join("\t".join(map(str, row)) + "\n" for row in [HEADER, *rows])


@pytest.fixture
def log(tmp_path):
    def log(content, name="log", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Log(tmp_path / name, **options)

    return log


def triples(entries):
    return [(entry.source, entry.output, entry.reward) for entry in entries]


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n").rstrip(),
        table(),
        "\ufeff" + table(header=(" Source", "OUTPUT ", "Reward"), quoting=csv.QUOTE_ALL),
        "sep=;\nRatings, May;;\n\n" + table([(*row[:2], str(row[2]).replace(".", ",")) for row in ROWS], delimiter=";"),
        table(ROWS[:1]) + ",,\n" + table(ROWS[1:]),
        table(delimiter="\t"),
        table(delimiter="\t", quoting=csv.QUOTE_NONNUMERIC),
        table(delimiter="\t").replace("\r\n", "\r\n  \r\n"),
        table().replace("\r\n", "\r\r\n"),
        plain(),
        'source, output, reward\nGrüß Gott, hello, .75\n"""Nein"", sagt er", """No,"" he says", 0\na;b, "a, b", 1',
    ],
)
def test_every_way_of_saving_gives_the_same_entries(log, content):
    assert triples(log(content)) == triples(log(gzip.compress(content.encode()), "log.gz")) == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [('"Open', "a", 1.0), ('closed"', "b", 0.0)],
        [('"Whole."', '"Ganz."', 1.0)],
        [('"Yes, sir."', "one, two", 1.0)],
        [('"Across', 'fields"', 1.0)],
        [("lone\rCR", "line\u2028separator\x85\f", 1.0)],
    ],
)
def test_text_between_tabs_is_taken_as_it_stands(log, rows):
    assert triples(log(plain(rows))) == rows


def test_random_text_survives_any_table(log):
    chance = random.Random(0)

    def text(symbols):
        return "".join(chance.choices(symbols, k=chance.randint(0, 3))) + "x" + chance.choice(["", *symbols])

    for _ in range(60):
        rows = [(text('"\n\t,; a'), text('"\n\t,; a'), chance.random()) for _ in range(5)]
        for delimiter in ",;\t":
            assert triples(log(table(rows, delimiter=delimiter))) == rows
        rows = [(text('",; a'), text('",; a'), chance.random()) for _ in range(8)]
        assert triples(log(plain(rows))) == rows


def test_quoted_text_of_a_real_corpus_survives(log, data):
    sides = [gzip.open(data / f"news-fr-en/train.{side}.gz").read().decode().split("\n")[:-1] for side in ("fr", "en")]  # noqa: SIM115
    rows = [(*(text.replace("\t", " ") for text in pair), 0.5) for pair in zip(*sides, strict=True)]
    assert triples(log(plain(rows))) == triples(log(table(rows, delimiter="\t"))) == rows


def test_an_entry_knows_its_line_and_keeps_other_fields(log):
    content = 'Text,output,Stars,source,system,token_rewards\n"a\nb\rc",x,5,web,7,"[1, 0.5]"\nd,y,2,app,,\n'
    first, second = log(content, columns={"source": "text", "reward": "Stars"}, reward_range=(1, 5))
    assert (first.line, first.source, first.system, first.token_rewards) == (2, "a\nb\rc", "7", (1, 0.5))
    assert (second.line, second.reward, second.system, second.token_rewards) == (4, 0.25, None, None)
    (entry,) = Log(iter([{"q": "a", "output": "b", "reward": True, "user": 3}]), columns={"source": "q"})
    assert entry.fields == {"source": "a", "output": "b", "reward": True, "user": 3}


@pytest.mark.parametrize(
    ("rating", "scale", "reward"),
    [
        (True, (1, 5), 1),
        ("FALSE", None, 0),
        (" Yes", None, 1),
        ("3,5", (1, 5), 0.625),
        ("75 %", (0, 100), 0.75),
        ("\u22121", (-1, 1), 0),
        ("1E-2", None, 0.01),
        (2, (6, 1), 0.8),
        ("4 Stars", (1, 5), 0.75),
        ("1 star", (1, 5), 0),
        ("4,5/5", (0, 5), 0.9),
        ("7 out of 10", (0, 10), 0.7),
        ("★★★★☆", (1, 5), 0.75),
        ("⭐\ufe0f⭐\ufe0f", (1, 5), 0.25),
        ("👍\U0001f3fd", (1, 5), 1),
        ("👎", None, 0),
    ],
)
def test_ratings_come_to_one_scale(rating, scale, reward):
    assert triples(Log([{"source": "a", "output": "b", "reward": rating}], reward_range=scale)) == [("a", "b", reward)]


def test_blank_ratings_are_skipped_and_reported_once(log, caplog):
    entries = log(table([("a", "b", ""), ("a", "b", "NA"), (" ", "b", 1), *ROWS]))
    assert triples(entries) == triples(entries) == ROWS
    assert [record.message.partition("; ")[2] for record in caplog.records] == [
        "skipped 2 without a rating and 1 without a source"
    ]


@pytest.mark.parametrize("content", [LINES + LINES.split("\n")[0], table([*ROWS, ("é, é", "é", "")]).rstrip(",\r\n")])
def test_a_last_line_cut_anywhere_is_reported_and_the_rest_used(log, caplog, content):
    whole = content.encode()
    for end in range(whole.rindex(b"\n") + 2, len(whole)):
        caplog.clear()
        assert triples(log(whole[:end])) == ROWS
        assert "is cut off" in caplog.text


def test_later_passes_ignore_what_was_appended(log, tmp_path):
    entries = log(LINES)
    assert triples(entries) == ROWS
    (tmp_path / "log").write_text(LINES * 2, "utf-8")
    assert triples(entries) == ROWS


def with_line(**fields):
    return LINES + json.dumps({"source": "a", "output": "b", "reward": 1} | fields) + "\n" + LINES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_line(reward=4), "line 4: .* --reward-range"),
        (with_line(reward=float("nan")), "line 4: the reward 'nan' is not a number"),
        (with_line(reward=10**400), "line 4: the reward"),
        (with_line(reward="★"), "line 4: .* needs its scale, such as --reward-range 1,5"),
        (with_line(reward="1/10"), "line 4: .* --reward-range 1,10"),
        (with_line(reward="120%"), "line 4: .* not from 0% to 100%"),
        (with_line(reward=[1]), "line 4: the reward"),
        (with_line(propensity=0.5), "line 4: line 4 has a propensity and line 1 has none"),
        (with_line(propensity=0), "line 4: the propensity 0"),
        (with_line(propensity=1.5), "line 4: the propensity 1.5"),
        (with_line(propensity=float("nan")), "line 4: the propensity 'nan'"),
        (with_line(token_rewards=[1, 2]), "line 4: token_rewards"),
        (with_line(token_rewards=1), "line 4: token_rewards"),
        (with_line(source=None), "line 4: the source must be text"),
        (with_line(output="\ud83d"), "line 4: .* half of an escaped character"),
        ('{"text": "a"}\n', "line 1: .* --columns source=KEY"),
        (LINES + '{"source\n' + LINES, "line 4: not one JSON object"),
        (LINES + '{"source": "a",}', "line 4: not one JSON object"),
        (plain().replace("\n", "\r"), "CR alone"),
        (LINES + "[1]\n", "line 4: expected one object"),
        (LINES + LINES.replace("\n", ""), "line 4: not one JSON object"),
        ('[{"source": "a"}]', "one object a line"),
        ("Text,Translation,Stars\na,b,1\n", "header is 'Text, Translation, Stars'.* --columns source=COLUMN"),
        ("source,output,Stars\na,b,1\n", "none of its 1 entries has a reward.* --columns reward="),
        ("source,output,reward,Reward\na,b,1,0\n", "line 1: two columns"),
        ("source,output,reward\na,b,0,5\n", "line 2: 4 fields"),
        ("source,output,reward\na,b\nc,d,1\n", "line 2: 2 fields"),
        ('source,output,reward\n"a,b,1\nc,d,1\n', "line 2: a quotation mark is not closed"),
        (table([("a" * 200_000, "b", 1)]), "line 2: .* too long"),
        (LINES.encode("latin-1"), "line 1: not UTF-8"),
        ("", "has no entries"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else None,
)
def test_a_bad_log_names_the_line_and_the_remedy(log, content, message):
    with pytest.raises(InputError, match=message):
        list(log(content))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reward_range": (1, 1)}, "--reward-range takes"),
        ({"columns": {"Stars": "reward"}}, "left of = it takes"),
        ({"columns": {"propensity": "p"}}, "no column 'p'"),
        ({"reward_range": (0, 5000)}, "decimals or thousands"),
    ],
)
def test_bad_options(log, options, message):
    with pytest.raises(InputError, match=message):
        list(log('source,output,reward\na,b,"1,250"\n', **options))
