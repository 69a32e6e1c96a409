"""Reusable objects: one borrower at a time, and none that an error has left in an unknown state."""

import pytest

from smtfb.spares import Spares


def test_an_object_is_lent_to_one_borrower_at_a_time() -> None:
    spares = Spares(object)
    with spares.borrow() as first, spares.borrow() as second:
        assert first is not second
    with spares.borrow() as third:
        assert third in (first, second)


@pytest.mark.parametrize("survives_errors", [False, True])
def test_an_error_drops_the_object_unless_it_survives_errors(survives_errors: bool) -> None:
    spares = Spares(object, survives_errors=survives_errors)
    with pytest.raises(OverflowError), spares.borrow() as first:
        raise OverflowError
    with spares.borrow() as second:
        assert (second is first) == survives_errors
