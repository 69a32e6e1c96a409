"""A seeded fuzzer for the readers that the project wrote. Any error but InputError is a fault."""

import random

from smtfb.errors import InputError


def accepts(targets, name, number):
    """Run one case of a target, and return whether its damaged input was accepted."""
    try:
        targets.run(name, random.Random(f"{name} {number}"))
    except InputError:
        return False
    return True
