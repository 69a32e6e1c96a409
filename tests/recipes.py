"""Synthetic questions to a collection of recipes, with their parses in the built-in language `recipes`."""

import random

INGREDIENTS = ["Basil", "Brown Sugar", "Feta", "Crème Fraîche", "Red Lentils", "Tofu", "Saffron", "Goat's Cheese"]
COURSES = {"recipes": "any", "starters": "starter", "main courses": "main", "desserts": "dessert"}


def _ingredient(rng):
    if rng.random() < 0.15:
        return "Aubergine", "Eggplant"
    if rng.random() < 0.5:
        return (rng.choice(INGREDIENTS),) * 2
    words = ["".join(rng.choices("bdklmnrstaeiou", k=6)).title() for _ in range(rng.randint(1, 3))]
    return (rng.choice([" "] * 6 + ["-", "'s ", " & ", "/", ". "]).join(words),) * 2


def _condition(rng):
    if rng.random() < 0.3:
        number, unit = rng.choice([2, 5, 10, 20, 45, 1.5]), rng.choice(["minutes", "hours"])
        return f"ready in {number} {unit}", f"ready_in({number}, '{unit}')"
    words, symbol = rng.choice([("with", "with"), ("that use", "with"), ("without", "without")])
    spelling, name = _ingredient(rng)
    return f"{words} {spelling}", f"{symbol}('{name}')"


def pair(rng):
    words, course = rng.choice(list(COURSES.items()))
    conditions = [_condition(rng) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
    words = " ".join([words, " and ".join(text for text, _ in conditions)]).strip()
    trees = [tree for _, tree in conditions]
    recipes = f"recipes({', '.join([course, *([f'and({trees[0]}, {trees[1]})'] if len(trees) > 1 else trees)])})"
    limit = rng.randint(2, 30)
    return rng.choice(
        [
            (f"How many {words} are there?", f"count({recipes})"),
            (f"Show me {words}.", f"list({recipes})"),
            (f"List the first {limit} {words}!", f"list({recipes}, first({limit}))"),
        ]
    )


def pairs(count, seed):
    """The questions, and their parses."""
    rng = random.Random(seed)
    return tuple(map(list, zip(*(pair(rng) for _ in range(count)), strict=True)))
