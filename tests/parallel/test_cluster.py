"""The map itself, on a real scheduler with two worker processes."""

import os
import queue
import socket
from operator import itemgetter
from pathlib import Path

import pytest

from smtfb.errors import InputError
from smtfb.learning.moving_weights import REMEMBERED_MOVES, MovingWeights
from smtfb.parallel import AtHome, workers_of


@pytest.fixture
def workers(dask):
    with workers_of(None, dask.address) as workers:
        yield workers


def test_results_keep_their_order_and_come_from_both_workers(dask, workers):
    found = list(workers.map(lambda number: (number, os.getpid()), iter(range(3000))))
    assert [number for number, _ in found] == list(range(3000))
    assert {process for _, process in found} == {worker.pid for worker in dask.workers}


def test_an_error_is_raised_at_its_place(workers):
    seen = []
    with pytest.raises(ZeroDivisionError):
        seen.extend(workers.map(lambda number: 60 // (3 - number), range(200)))
    assert seen == [20, 30, 60]


def test_a_result_does_not_wait_for_the_next_item(workers):
    typed = queue.SimpleQueue()
    results = workers.map(str.upper, iter(typed.get, None))
    for word in "one", "two":
        typed.put(word)
        assert next(results) == word.upper()
    typed.put(None)
    assert list(results) == []


def test_items_return_to_their_home_until_it_is_lost(dask, workers):
    def processes(items):
        return dict(workers.map(lambda item: (item[0], os.getpid()), items, home=itemgetter(0)))

    items = [(number,) for number in range(200)]
    first = processes(items)
    assert len(set(first.values())) == 2
    assert processes(items[::-1]) == first
    dask.kill_a_worker()
    assert processes(items) == dict.fromkeys(first, dask.workers[0].pid)


def test_a_task_that_reaches_a_worker_as_it_pauses_is_sent_again(dask, workers):
    def pause_at_the_next_task(dask_worker, process):
        compute = dask_worker.stream_handlers["compute-task"]

        def pause_and_compute(**task):
            dask_worker.memory_manager.memory_limit = 1
            dask_worker.status = type(dask_worker.status).paused
            return compute(**task)

        if os.getpid() == process:
            dask_worker.stream_handlers["compute-task"] = pause_and_compute

    dask.client.run(pause_at_the_next_task, process=dask.workers[0].pid)
    assert set(workers.map(lambda _: os.getpid(), range(100))) == {dask.workers[1].pid}
    dask.kill_a_worker()


def test_a_worker_that_is_paused_for_lack_of_memory_is_not_waited_for(dask, workers):
    def limit_memory(dask_worker, limit):
        dask_worker.memory_manager.memory_limit = limit

    items = range(100)
    list(workers.map(abs, items, home=int))
    paused = [workers.homes[0]]
    dask.client.run(limit_memory, limit=1, workers=paused)
    while len(workers.living_workers()) == 2:
        list(workers.map(abs, items))
    assert list(workers.map(abs, items, home=int)) == list(items)
    assert paused[0] not in workers.homes.values()
    dask.client.run(limit_memory, limit=2**40, workers=paused)


def test_a_function_at_home_runs_here_and_raises_its_own_errors(workers):
    class UnpicklableError(Exception):
        def __reduce__(self):
            raise TypeError

    def here(number):
        if number == 5:
            raise UnpicklableError
        return os.getpid()

    asked = AtHome(here)
    assert list(workers.map(lambda number: asked(number), range(5))) == [os.getpid()] * 5
    with pytest.raises(UnpicklableError):
        list(workers.map(lambda number: asked(number), [5]))


@pytest.mark.parametrize("moves", [1, 3, REMEMBERED_MOVES + 1])
def test_copies_of_weights_catch_up(workers, moves):
    weights = MovingWeights({"a": 1})

    def copies():
        return list(workers.on_each(lambda: dict(weights.now.items())).values())

    assert copies() == [{"a": 1}] * 2
    for move in range(moves):
        weights.move({"a": 1, f"b{move}": 2})
    assert copies() == [{"a": 1 + moves, **{f"b{move}": 2 for move in range(moves)}}] * 2
    weights.replace({"c": 3})
    assert copies() == [{"c": 3}] * 2


def test_each_worker_has_its_own_copy_of_a_folder(dask, workers, tmp_path):
    path = tmp_path / "kept" / "inner"
    with workers.own_copies(tmp_path / "kept"):
        made = set(workers.on_each(lambda: path.mkdir(parents=True) or str(path)).values())
        assert len(made) == 2
        assert all(Path(own).is_dir() and Path(own).is_relative_to(dask.folder) for own in made)
    assert not any(map(os.path.exists, (path, *made)))


@pytest.mark.parametrize("form", ["file", "client"])
def test_other_ways_to_name_a_cluster(dask, form):
    with workers_of(None, getattr(dask, form)) as workers:
        assert list(workers.map(abs, [-1])) == [1]
    assert dask.client.status == "running"


def test_a_wrong_address_is_a_clear_error(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("smtfb.parallel.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address, message in (f"127.0.0.1:{deaf.getsockname()[1]}", "no Dask scheduler"), ("x", "scheduler file"):
            with pytest.raises(InputError, match=message), workers_of(None, address):
                pass
