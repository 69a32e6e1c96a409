"""A synthetic German-English corpus of a few lines, with its links, for tests of whole commands."""

from itertools import product

NOUNS = {"haus": "house", "buch": "book", "boot": "boat", "fenster": "window"}
ADJECTIVES = {"kleine": "small", "größte": "largest", "alte": "old"}
PAIRS = [
    (f"das {adjective} {noun} ist hier .", f"the {ADJECTIVES[adjective]} {NOUNS[noun]} is here .")
    for adjective, noun in product(ADJECTIVES, NOUNS)
]
ODD_WORDS = ["[note]", "[X,1]", "[]", "(((", "((('a',0,1),),)", "|||", "\\|||", "<s>", "</s>", "<unk>", "a=b", "</seg>"]


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def corpus_options(folder, pairs=PAIRS, links=True):
    """Writes the files, and returns the options of `train` that name them. Links join words in the same place."""
    options = ["--source", write(folder / "train.de", (pair[0] for pair in pairs))]
    options += ["--target", write(folder / "train.en", (pair[1] for pair in pairs))]
    lines = (" ".join(f"{i}-{i}" for i in range(min(len(side.split()) for side in pair))) for pair in pairs)
    return [*options, *(["--alignment", write(folder / "train.links", lines)] if links else [])]
