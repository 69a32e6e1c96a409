import itertools
import queue
import random
import time

import pytest

from smtfb.parallel.threads import LOOKAHEAD, batches_on_arrival, ordered_map


def test_results_keep_their_order():
    delays = [random.Random(i).random() / 1000 for i in range(200)]
    assert list(ordered_map(lambda i: time.sleep(delays[i]) or i, iter(range(200)), 4)) == list(range(200))


def test_an_endless_input_is_read_only_a_little_ahead():
    counter = itertools.count()
    assert list(itertools.islice(ordered_map(abs, counter, 2), 10)) == list(range(10))
    assert next(counter) <= 12 + 2 * LOOKAHEAD


def failing_input():
    yield from (2, 1)
    raise ZeroDivisionError


@pytest.mark.parametrize("items", [lambda: iter([2, 1, 0, 4]), failing_input])
def test_an_error_comes_at_its_place(items):
    results = ordered_map(lambda number: 2 // number, items(), 3)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_batch_does_not_wait_for_lines_that_have_not_arrived():
    pipe = queue.SimpleQueue()
    batches = batches_on_arrival(iter(pipe.get, None), 3)
    pipe.put(0)
    assert next(batches) == [0]
    for item in (*range(1, 20), None):
        pipe.put(item)
    rest = list(batches)
    assert max(map(len, rest)) <= 3
    assert list(itertools.chain(*rest)) == list(range(1, 20))


def test_batches_end_with_the_error_of_their_input():
    items = itertools.chain.from_iterable(batches_on_arrival(failing_input(), 5))
    assert [next(items), next(items)] == [2, 1]
    with pytest.raises(ZeroDivisionError):
        next(items)
