"""One model in the formats of smtfb, cdec and Moses2: the same corpus, links, language model, rules and weights."""

import math
import sys
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarking.processes import SMTFB, measure, write
from smtfb.text.lines import TextFile

SPAN = 15
LN10 = math.log(10)
MAX_WORDS = 80
"""Of a training sentence, or a test sentence."""


@dataclass(frozen=True)
class SharedModel:
    folder: Path

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    @classmethod
    def prepare(cls, corpus: Path, folder: Path, sentences: int, cdec: Path) -> "SharedModel":
        """Does nothing if the folder is complete."""
        model = cls(folder.absolute())
        if not (model / "moses.ini").exists():
            folder.mkdir(parents=True, exist_ok=True)
            for part, count in ("train", None), ("dev", None), ("test", sentences):
                pairs = zip(TextFile(corpus / f"{part}.de.gz"), TextFile(corpus / f"{part}.en.gz"), strict=True)
                kept = list(islice(filter(_all_can_read, pairs), count))
                write(model / f"{part}.de", (pair[0] for pair in kept))
                write(model / f"{part}.en", (pair[1] for pair in kept))
            model._train()
            model._export(cdec)
        return model

    def _train(self) -> None:
        sides = ["--source", self / "train.de", "--target", self / "train.en"]
        measure([*SMTFB, "align", *sides], self / "train.links")
        measure([*SMTFB, "lm", "--input", self / "train.en", "--output", self / "lm.arpa", "--force"])
        dev = ["--dev-source", self / "dev.de", "--dev-target", self / "dev.en"]
        given = ["--alignment", self / "train.links", "--lm", self / "lm.arpa"]
        measure([*SMTFB, "train", *sides, *dev, *given, "--tokenized", "--output", self / "model", "--force"])

    def _export(self, cdec: Path) -> None:
        extract = [*SMTFB, "extract", self / "model", "--input", self / "test.de", "--no-compress", "--force"]
        measure([*extract, "--output", self / "grammars"], self / "test.sgm")
        write(self / "weights", (line for line in TextFile(self / "model/weights") if "Compound" not in line))
        measure([cdec / "klm/lm/build_binary", self / "lm.arpa", self / "lm.klm"])
        for name, file in ("cdec.ini", "lm.klm"), ("smtfb.ini", "lm.arpa"):
            options = ["formalism=scfg", "add_pass_through_rules=true", f"scfg_max_span_limit={SPAN}"]
            functions = ["feature_function=WordPenalty", f"feature_function=KLanguageModel {self / file}"]
            write(self / name, [*options, *functions, f"weights={self / 'weights'}"])
        index = ["-f", self / "train.de", "-e", self / "train.en", "-a", self / "train.links"]
        measure([cdec / "extractor/sacompile", *index, "-o", self / "index", "-c", self / "extract.ini"])
        measure([sys.executable, "-m", __name__, self.folder])  # It needs more memory than this process may hold.

    def write_moses(self) -> None:
        """The union of the grammars as one table. A rule's one score stands for all that it adds to the model score."""
        weights = {name: float(value) for name, value in map(str.split, TextFile(self / "weights"))}
        known = set((self / "train.en").read_text("utf-8").split())
        rules = {line for file in (self / "grammars").glob("grammar.*") for line in TextFile(file)}
        words = set((self / "test.de").read_text("utf-8").split())
        rules |= {f"[X] ||| {word} ||| {word} ||| PassThrough=1" for word in words}
        write(self / "moses.table", (_moses_rule(rule, weights, known) for rule in sorted(rules)))
        # Moses2 counts <s> and </s> as words, and glues the first phrase too; the opening rule takes that back.
        opening = 2 * weights["WordPenalty"] / LN10 - weights["Glue"]
        glue = [
            f"<s> [X] ||| <s> [S] ||| {math.exp(opening)!r} ||| 0-0 ||| 0",
            "[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1 ||| 0",
            f"[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| {math.exp(weights['Glue'])!r} ||| 0-0 1-1 ||| 0",
        ]
        write(self / "moses.glue", glue)
        table = "PhraseDictionaryMemory num-features=1 input-factor=0 output-factor=0"
        sections = {
            "search-algorithm": ["3"],
            "input-factors": ["0"],
            "inputtype": ["3"],
            "mapping": ["0 T 0", "1 T 1"],
            "non-terminals": ["X"],
            "max-chart-span": [str(SPAN), "1000"],
            "feature": [
                "UnknownWordPenalty",
                "WordPenalty",
                f"{table} name=Rules table-limit=20 path={self / 'moses.table'}",
                f"{table} name=Glue path={self / 'moses.glue'}",
                f"KENLM name=LM factor=0 order=4 path={self / 'lm.klm'}",
            ],
            "weight": [
                "UnknownWordPenalty0= 1",
                f"WordPenalty0= {weights['WordPenalty'] / LN10!r}",
                "Rules= 1",
                "Glue= 1",
                f"LM= {weights['LanguageModel'] / LN10!r}",
            ],
        }
        write(self / "moses.ini", (line for name, lines in sections.items() for line in (f"[{name}]", *lines, "")))


def _all_can_read(pair: tuple[str, str]) -> bool:
    """The peers take brackets and bars for syntax."""
    return all(0 < len(line.split()) <= MAX_WORDS and not set(line) & set("[]|<>") for line in pair)


def _moses_rule(rule: str, weights: dict[str, float], known: set[str]) -> str:
    _, source, target, features = (field.split() for field in rule.split(" ||| "))
    score = sum(weights[name] * float(value) for name, value in (feature.split("=") for feature in features))
    score += weights["LanguageModel_OOV"] * sum(word[0] != "[" and word not in known for word in target)
    links = " ".join(f"{place}-{target.index(symbol)}" for place, symbol in enumerate(source) if symbol[0] == "[")
    sides = (" ".join("[X][X]" if symbol[0] == "[" else symbol for symbol in side) for side in (source, target))
    return "{} [X] ||| {} [X] ||| {!r} ||| {} ||| 1 1 1".format(*sides, math.exp(score), links)


if __name__ == "__main__":
    SharedModel(Path(sys.argv[1])).write_moses()
