import itertools
import random
import time

import pytest

from smtfb.parallel import LOOKAHEAD, ordered_map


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
