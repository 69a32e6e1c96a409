"""Each command gives the same bytes on a cluster as on threads, also when a worker is killed."""

import json
import shlex
import shutil
import sys

import pytest

import smtfb
from runs import contents
from smtfb.errors import InputError
from smtfb.learning.counterfactual import redecoding, shards
from smtfb.text.lines import TextFile


def after_calls(count, action, function=lambda *_: None):
    """A function that also takes the action, during one of its calls."""
    calls = []

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == count:
            action()
        return function(*arguments)

    return counted


@pytest.fixture
def both(dask, demo_files, tmp_path):
    """Runs a function of the API here and on the cluster, where it may take further options, and compares."""

    def both(function, model=demo_files / "translator", there=None, **options):
        here = function(model, output=tmp_path / "here", **options)
        made = function(model, output=tmp_path / "there", cluster=dask.address, **options | (there or {}))
        assert contents(made.folder) == contents(here.folder)
        assert json.loads((made.folder / "history.json").read_text())["epochs"][1]["updates"]

    return both


@pytest.mark.parametrize(
    "options",
    ["--kbest 5", "--json --kbest 2", "--explain", "--sample --policy-over forest --weights weights"],
)
def test_translate(dask, demo_files, run, options):
    text = (demo_files / "few.de").read_text("utf-8") + "\n" + "x " * 300 + "\nunbekannt ||| [X,1]\n"
    command = "translate", ".", *options.split()
    here = run(*command, stdin=text, cwd=demo_files / "translator", code=2)
    there = run(*command, "--cluster", dask.address, stdin=text, cwd=demo_files / "translator", code=2)
    assert there.stdout == here.stdout
    assert "line 42" in there.stderr


def test_translate_while_a_worker_is_killed(dask, demo_files):
    model, lines = smtfb.load(demo_files / "translator"), list(TextFile(demo_files / "train.de")) * 10
    count = after_calls(100, dask.kill_a_worker)
    found = [count() or result.output for result in model.stream(lines, cluster=dask.address)]
    assert found == model.translate(lines)


@pytest.mark.parametrize(
    ("model", "source", "reference", "options"),
    [
        ("translator", "few.de", "few.en", {}),
        ("translator", "few.de", "few.en", {"policy": "stochastic", "scale": "stars", "noise": 0.1}),
        ("parser", "few.en", "few.funql", {"policy": "stochastic"}),
    ],
)
def test_log_simulate(dask, demo_files, tmp_path, model, source, reference, options):
    options |= {"source": demo_files / source, "reference": demo_files / reference}
    smtfb.simulate_log(demo_files / model, output=tmp_path / "here", **options)
    smtfb.simulate_log(demo_files / model, output=tmp_path / "there", cluster=dask.address, **options)
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()


@pytest.fixture
def questions(demo_files):
    return {"source": demo_files / "few.de", "reference": demo_files / "few.en", "epochs": 2, "kbest": 20}


@pytest.fixture
def flat(demo_files):
    """Weights that MERT can improve on."""
    model = smtfb.load(demo_files / "translator")
    return model.with_options(weights=dict.fromkeys(model.dense_features, -0.1))


@pytest.mark.parametrize(("algo", "features"), [("mert", "reordering"), ("mira", "sparse")])
def test_batch_tuning(both, flat, questions, algo, features):
    both(smtfb.tune, flat, algo=algo, features=features, **questions)


def test_rebol_while_a_worker_is_killed(both, dask, demo_files, questions):
    rows = []
    answers = {"parser": demo_files / "parser", "answers": demo_files / "few.answers"}
    there = {"on_epoch": after_calls(2, dask.kill_a_worker, rows.append)}
    both(smtfb.tune, there=there, algo="rebol", database=demo_files / "facts.db", **answers, **questions)
    assert rows[1]["decoding_seconds"] > 0 < rows[1]["feedback_seconds"]


def test_adapting_on_gold_parses(both, demo_files):
    feedback = {"parser": demo_files / "parser", "parses": demo_files / "few.funql"}
    both(smtfb.tune, algo="mrt", source=demo_files / "few.de", adapt=True, epochs=1, kbest=20, **feedback)


def test_a_feedback_function_stays_here_and_is_asked_once(both, dask, demo_files, questions):
    wanted, asked = set(TextFile(demo_files / "few.en")), []

    def judge(source, output):
        asked.append((source, output))
        return output in wanted

    killing = after_calls(60, dask.kill_a_worker, judge)
    killing.__qualname__ = judge.__qualname__
    both(smtfb.tune, there={"feedback": killing}, algo="ramp", feedback=judge, **questions)
    assert len(dask.workers) == 1
    assert sorted(asked) == sorted(2 * [*set(asked)])


def test_a_feedback_command_and_an_objective_of_ones_own(both, questions, tmp_path):
    (tmp_path / "own.py").write_text(
        "from smtfb.learning.response.ramp import ramp2\ndef objective(t): return ramp2(t)"
    )
    program = "import sys\nfor line in sys.stdin: print(len(line) % 2, flush=True)"
    command = shlex.join([sys.executable, "-c", program])
    both(smtfb.tune, algo=tmp_path / "own.py", feedback_command=command, **questions)


@pytest.fixture(scope="module")
def log(demo_files, tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "log.jsonl"
    texts = {"source": demo_files / "train.de", "reference": demo_files / "train.en"}
    smtfb.simulate_log(demo_files / "translator", **texts, policy="stochastic", output=path)
    return path


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(shards, "SHARD", 40)


@pytest.mark.parametrize(
    "options", [{"features": "sparse"}, {"algo": "b2s"}, {"algo": "ips+r", "policy_over": "forest"}], ids=str
)
def test_learn(both, dask, flat, log, options):
    both(smtfb.learn, flat, log=log, epochs=2, **options)
    assert not list(dask.folder.glob("disks/*/*/smtfb-*"))


def test_learn_decodes_again_and_loses_a_worker(both, dask, demo_files, log, monkeypatch):
    for name, value in ("STALE_LIST", -1), ("STALE_FOREST", -1), ("KEPT_SAMPLE", 0):
        monkeypatch.setattr(redecoding, name, value)
    dev = {"dev_source": demo_files / "few.de", "dev_reference": demo_files / "few.en"}
    both(smtfb.learn, there={"on_epoch": after_calls(2, dask.kill_a_worker)}, log=log, epochs=2, **dev)
    assert len(dask.workers) == 1


def test_forests_stay_with_their_worker_also_across_a_resume(dask, demo_files, log, tmp_path):
    def forests():
        folders = dask.client.run(lambda dask_worker: dask_worker.local_directory).values()
        return [
            {(f.name, f.stat().st_mtime_ns) for f in dask.folder.joinpath(own).rglob("*.forests")} for own in folders
        ]

    def stop(_row):
        seen.append(forests())
        raise KeyboardInterrupt

    seen = []
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            smtfb.learn(demo_files / "translator", log=log, output=tmp_path / "x", on_epoch=stop, cluster=dask.address)
    first, second = ({name for name, _ in own} for own in seen[0])
    assert first and second and not first & second
    assert seen[0] == seen[1] == seen[2]
    assert not list(tmp_path.rglob("*.forests"))


def test_a_model_that_workers_cannot_see(dask, demo_files, tmp_path):
    model = smtfb.load(shutil.copytree(demo_files / "translator", tmp_path / "model"))
    shutil.rmtree(model.folder)
    with pytest.raises(InputError, match="file system that all share"):
        model.translate(["der rat"], cluster=dask.address)


def test_a_parser_does_not_learn_from_a_log_on_a_cluster(demo_files, log, tmp_path):
    with pytest.raises(InputError, match="--cluster is for translators"):
        smtfb.learn(demo_files / "parser", log=log, output=tmp_path / "x", cluster="tcp://127.0.0.1:1")
