"""What `benchmark_commands.py` times. `$name` is one of `inputs.py`, `$n` the size, and `$out` a new path."""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    unit: str
    sizes: tuple[int, ...]
    """Small, usual and large. A job of one size has only the first."""
    command: str | None
    call: str | None
    """The same job through the Python API."""
    sacrebleu: str | None = None
    """The arguments with which sacreBLEU prints the same scores, and their intervals or p-values."""


def _score(metric: str, sizes: tuple[int, ...]) -> Case:
    command = f"score --metric {metric} --reference $en $output1"
    peer = None if metric == "exact" else f"$en -i $output1 -m {metric} --confidence"
    return Case(f"score {metric}", "lines", sizes, command, f"smtfb.score($output1, $en, '{metric}')", peer)


def _tune(algo: str, sizes: tuple[int, ...]) -> Case:
    command = f"tune $news --algo {algo} --source $short_fr --reference $short_en --epochs 2 --output $out --jobs 1"
    call = f"smtfb.tune($news, algo='{algo}', source=$short_fr, reference=$short_en, epochs=2, output=$out, jobs=1)"
    return Case(f"tune {algo}", "lines", sizes, command, call)


def _rebol(name: str, sizes: tuple[int, ...], adapt: bool) -> Case:
    command = (
        "tune $ted --algo rebol --source $geo_de --reference $geo_en --parser $geo_parser --answers $geo_answers "
        f"--database $facts --epochs 3 --output $out --jobs 1{' --adapt' * adapt}"
    )
    call = (
        "smtfb.tune($ted, algo='rebol', source=$geo_de, reference=$geo_en, parser=$geo_parser, answers=$geo_answers, "
        f"database=$facts, epochs=3, output=$out, jobs=1, adapt={adapt})"
    )
    return Case(name, "questions", sizes, command, call)


def _translate(name: str, sizes: tuple[int, ...], model: str, text: str, command: str = "translate") -> Case:
    call = f"smtfb.load({model}).translate(list(lines({text})), jobs=1)"
    return Case(name, "lines", sizes, f"{command} {model} --input {text} --jobs 1", call)


def _learn(name: str, sizes: tuple[int, ...], log: str) -> Case:
    command = f"learn $news --log {log} --epochs 2 --output $out --jobs 1"
    return Case(name, "entries", sizes, command, f"smtfb.learn($news, log={log}, epochs=2, output=$out, jobs=1)")


def _execute(name: str, sizes: tuple[int, ...], database: str, parses: str) -> Case:
    call = f"list(map(smtfb.open_database({database}).execute, lines({parses})))"
    return Case(name, "parses", sizes, f"execute {database} --input {parses}", call)


def _import(name: str, unit: str, sizes: tuple[int, ...], file: str, python_file: str) -> Case:
    return Case(
        name, unit, sizes, f"database import {file} --output $out", f"smtfb.import_database({python_file}, $out)"
    )


def _train_parser(name: str, sizes: tuple[int, ...], neural: bool) -> Case:
    command = "parser train --language nlmaps --questions $map_en --parses $map_mrl --output $out --jobs 1"
    call = "smtfb.train_parser(language='nlmaps', questions=$map_en, parses=$map_mrl, output=$out, jobs=1{})"
    if not neural:
        return Case(name, "pairs", sizes, command, call.format(""))
    call = "from smtfb.neural.settings import NeuralSettings\n" + call
    keywords = ", backend='neural', settings=NeuralSettings(epochs=1)"
    return Case(name, "pairs", sizes, f"{command} --backend neural --epochs 1", call.format(keywords))


_OUTPUTS = [f"$output{number}" for number in range(1, 9)]
_LIECHTENSTEIN = "/osm/liechtenstein-2021.osm.pbf"

CASES = (
    Case("help", "", (1,), "--help", "pass"),
    _rebol("tune rebol", (20, 600, 6000), adapt=False),
    _rebol("tune rebol --adapt", (20, 100, 1000), adapt=True),
    _tune("mira", (10, 200, 2000)),
    _tune("pro", (10, 100, 1000)),
    _tune("mert", (10, 100, 1000)),
    Case(
        "tune ramp, own function",
        "lines",
        (10, 100, 1000),
        None,
        "smtfb.tune($news, algo='ramp', source=$short_fr, feedback=lambda _, output: len(output) % 7 == 0, "
        "epochs=2, output=$out, jobs=1)",
    ),
    Case(
        "train",
        "pairs",
        (20, 10_000, 100_000),
        "train --source $fr --target $en --output $out --jobs 1",
        "smtfb.train($fr, $en, $out, jobs=1)",
    ),
    Case(
        "align",
        "pairs",
        (20, 5000, 50_000),
        "align --source $fr --target $en --tokenized --jobs 1",
        "from smtfb.pipeline.steps import align_texts\nalign_texts($fr, $en, jobs=1)",
    ),
    Case(
        "lm",
        "lines",
        (20, 30_000, 300_000),
        "lm --input $en --tokenized --output $out",
        "from smtfb.pipeline.steps import estimate_language_model\nestimate_language_model($en, $out)",
    ),
    Case(
        "adapt",
        "pairs",
        (1, 500, 5000),
        "adapt $news --source $fr --target $en --output $out --jobs 1",
        "smtfb.adapt($news, source=$fr, target=$en, output=$out, jobs=1)",
    ),
    _translate("translate", (1, 300, 3000), "$news", "$fr"),
    Case(
        "translate, another language",
        "lines",
        (1, 1000, 10_000),
        "translate $ted --raw --input $short_fr --jobs 1",
        "smtfb.load($ted, raw=True).translate(list(lines($short_fr)), jobs=1)",
    ),
    Case(
        "translate, a call a line",
        "lines",
        (1, 300, 3000),
        None,
        "list(map(smtfb.load($news).translate, lines($short_fr)))",
    ),
    Case(
        "translate, one long line",
        "words",
        (5, 200, 2000),
        "translate $ted --input $long_line --max-length 2000 --jobs 1",
        "smtfb.load($ted, max_length=2000).translate(list(lines($long_line)), jobs=1)",
    ),
    Case(
        "translate --kbest",
        "outputs",
        (10, 10_000, 100_000),
        "translate $ted --input $sentence --kbest $n --jobs 1",
        "[h.features for line in lines($sentence) for h in smtfb.load($ted).kbest(line, $n)]",
    ),
    Case(
        "translate --log --sample",
        "lines",
        (1, 300, 3000),
        "translate $news --input $short_fr --log $out --sample --jobs 1",
        "[shown.output for shown in smtfb.recorder($news, $out, sample=True).stream(lines($short_fr), jobs=1)]",
    ),
    Case(
        "extract",
        "lines",
        (1, 200, 2000),
        "extract $news --input $short_fr --output $out --jobs 1",
        "smtfb.extract($news, $short_fr, $out, jobs=1)",
    ),
    Case("decode", "lines", (1, 100, 1000), "decode -c $cdec_ini -w $news/weights -i $segments --jobs 1", None),
    _score("bleu", (1, 3000, 30_000)),
    _score("chrf", (1, 3000, 30_000)),
    _score("ter", (1, 100, 1000)),
    _score("exact", (1, 3000, 30_000)),
    Case(
        "score answer-f1",
        "lines",
        (1, 600, 6000),
        "score --metric answer-f1 --reference $geo_answers $geo_answers",
        "smtfb.score($geo_answers, $geo_answers, 'answer-f1')",
    ),
    Case(
        "score, 5 outputs, 4 references",
        "lines",
        (1, 500, 5000),
        f"score {' '.join(f'--reference {text}' for text in ['$en', *_OUTPUTS[5:]])} {' '.join(_OUTPUTS[:5])}",
        f"smtfb.score([{', '.join(_OUTPUTS[:5])}], [$en, {', '.join(_OUTPUTS[5:])}])",
        f"$en {' '.join(_OUTPUTS[5:])} -i {' '.join(_OUTPUTS[:5])} --paired-ar --paired-jobs 1",
    ),
    Case(
        "log simulate",
        "lines",
        (1, 200, 2000),
        "log simulate $news --source $short_fr --reference $short_en --policy stochastic --output $out --jobs 1",
        "smtfb.simulate_log($news, source=$short_fr, reference=$short_en, policy='stochastic', output=$out, jobs=1)",
    ),
    Case(
        "log join",
        "entries",
        (1, 10_000, 100_000),
        "log join $popular_log --ratings $ratings --output $out",
        "smtfb.join_log($popular_log, ratings=$ratings, output=$out)",
    ),
    _learn("learn", (20, 200, 2000), "$log"),
    _learn("learn, 200 sources", (20, 10_000, 100_000), "$popular_log"),
    Case(
        "estimate",
        "entries",
        (20, 200, 2000),
        "estimate $news --log $log --jobs 1",
        "smtfb.estimate($news, log=$log, jobs=1)",
    ),
    _train_parser("parser train", (20, 200, 2000), neural=False),
    _train_parser("parser train, neural, 1 epoch", (20, 200, 2000), neural=True),
    _translate("parse", (1, 100, 1000), "$map_parser", "$monaco_en", "parse"),
    _translate("parse, neural", (1, 30, 300), "$neural_parser", "$monaco_en", "parse"),
    Case(
        "parser combine",
        "dev pairs",
        (1, 20, 200),
        "parser combine $map_parser $neural_parser --dev-questions $monaco_en --dev-parses $monaco_mrl --output $out",
        "smtfb.combine_parsers($map_parser, $neural_parser, dev_questions=$monaco_en, dev_parses=$monaco_mrl, "
        "output=$out)",
    ),
    Case(
        "parser errors",
        "parses",
        (1, 1000, 10_000),
        "parser errors --language nlmaps --reference $map_mrl $other_mrl",
        "from smtfb.pipeline.parsing import analyse_errors\n"
        "analyse_errors($other_mrl, reference=$map_mrl, language='nlmaps')",
    ),
    Case(
        "parser generate",
        "pairs",
        (10, 1000, 10_000),
        "parser generate $monaco --pairs $n --output $out",
        "smtfb.generate_pairs($monaco, $out, pairs=$n)",
    ),
    _import("database import, facts", "facts", (2, 1000, 10_000), "$cities", "$cities"),
    _import("database import, Liechtenstein", "", (1,), f"$data{_LIECHTENSTEIN}", f"$data + '{_LIECHTENSTEIN}'"),
    _execute("execute, GeoQuery", (1, 600, 6000), "$facts", "$geo_funql"),
    _execute("execute, a map", (1, 300, 3000), "$monaco", "$monaco_mrl"),
    Case(
        "ask",
        "",
        (1,),
        "ask --translator $ted --parser $geo_parser --database $facts 'Welche Staaten grenzen an Texas?'",
        "smtfb.ask('Welche Staaten grenzen an Texas?', translator=$ted, parser=$geo_parser, database=$facts)",
    ),
    Case(
        "serve, with its client",
        "questions",
        (1, 50, 500),
        None,
        "from starlette.testclient import TestClient\n"
        "from smtfb.web.server import create_app\n"
        "app = create_app(parser=$map_parser, database=$monaco, log=$out)\n"
        "with TestClient(app, base_url='http://localhost') as client:\n"
        "    for line in lines($monaco_en): client.post('/api/ask', json={'question': line}).raise_for_status()",
    ),
    Case("demo", "", (1,), "demo $out --jobs 1", "smtfb.demo($out, jobs=1)"),
)
