"""What is fuzzed. A target damages one valid input, reads it, and uses what it has read. It may raise InputError."""

import json
import shutil
from contextlib import chdir, suppress
from functools import cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np

import smtfb
from fuzzing.mutations import mutated_array, mutated_bytes, mutated_json, mutated_text
from smtfb.decoding.cdec import CdecSystem
from smtfb.decoding.cdec_config import CdecConfig
from smtfb.decoding.forests import Distribution, StoredForests, kbest, prune, restrict, with_derivation, write_forests
from smtfb.decoding.results import kbest_lines
from smtfb.pipeline.demo_data import write_demo_data
from smtfb.semantic.language import Language
from smtfb.semantic.trees import ParseError
from smtfb.storage.arrays import load_arrays, save_arrays
from smtfb.text.lines import TextFile

CDEC_FILES = {
    "cdec.ini": """formalism=scfg
grammar=grammar # a comment
add_pass_through_rules=true
scfg_max_span_limit=6
cubepruning_pop_limit=20
goal=S
scfg_default_nt=X
feature_function=KLanguageModel -n LM arpa
feature_function=WordPenalty
feature_function=RuleIdentityFeatures
feature_function=RuleTargetBigramFeatures
feature_function=RuleShape
""",
    "grammar": r"""[X] ||| das ||| the ||| A=0.5 B=1e-3 ||| 0-0
[X] ||| das ||| ||| A=2
[N] ||| haus ||| house ||| 0.25 -1
[X] ||| [N,1] ||| [1] ||| B=1
[X] ||| das [N] ist [X] ||| [2] is the [1] ||| A=0.1
[X] ||| [X,1] [X,2] ||| [X,2] [X,1] ||| B=3
[X] ||| \[klein] ||| small \||| ||| A=1
""",
    "arpa": r"""\data\
ngram 1=6
ngram 2=3
ngram 3=2

\1-grams:
-2 <unk> 0
-99 <s> -0.3
-1 </s>
-0.7 the -0.2
-0.9 house -0.4
-1.1 is -0.1

\2-grams:
-0.2 <s> the -0.1
-0.3 the house -0.2
-0.5 house </s>

\3-grams:
-0.1 <s> the house
-0.2 is the house

\end\
""",
    "weights": "#\nLM 1\nLM_OOV -1\nA=-0.5\nB -0.25\nWordPenalty -1\nPhraseModel_0 0.1\nLatticeCost_0 -1\nR:X 1\n",
    "sgml": """<seg id="1" grammar="grammar" grammar1='grammar'> das haus ist [klein] </seg>
<seg id=2> das haus ||| the house </seg>
""",
    "lattices": """((('das',0.5,1),('*EPS*',{'A':1},1),('dashaus',1,2),),(('haus',0,1),),(('ist',0.1,0.2,1),),)
das haus ||| ((('the',0,1),('*EPS*',0,1)),(('house',1,1)))
""",
}
QUESTIONS = ["how many rivers are in doravia ?", "what is the largest city in unknownia or 12 ?", ""]
NLMAPS = b"query(around(center(area(keyval('name','L'a, (b)')),nwr(keyval('name','x'))),search(nwr(keyval('shop',"
NLMAPS += b"or('a','b')))),maxdist(5000),topx(1)),qtype(count,findkey('name')))"


class Targets:
    """Makes the valid inputs in `folder` when they are first needed, and each damaged one in `case`."""

    NAMES = (
        *("configuration", "grammar", "arpa", "weights", "sgml", "lattice", "language", "parse", "facts"),
        *("translator_array", "parser_array", "model_file", "forests"),
    )

    def __init__(self, folder):
        self.folder, self.case = folder, folder / "case"

    def run(self, name, chance):
        shutil.rmtree(self.case, ignore_errors=True)
        self.case.mkdir()
        getattr(self, name)(chance)

    # cdec's files

    def configuration(self, chance):
        self._decode_with_damaged("cdec.ini", chance)

    def grammar(self, chance):
        self._decode_with_damaged("grammar", chance)

    def arpa(self, chance):
        self._decode_with_damaged("arpa", chance)

    def weights(self, chance):
        self._decode_with_damaged("weights", chance)

    def sgml(self, chance):
        self._decode_with_damaged("sgml", chance)

    def lattice(self, chance):
        self._decode_with_damaged("lattices", chance)

    def _decode_with_damaged(self, damaged, chance):
        for name, text in CDEC_FILES.items():
            (self.case / name).write_bytes(mutated_text(text.encode(), chance) if name == damaged else text.encode())
        with chdir(self.case):
            system = CdecSystem(CdecConfig.read(TextFile("cdec.ini")), TextFile("weights"))
            for name in "sgml", "lattices":
                for identifier, result in system.decode(TextFile(name), 5, max_length=20, jobs=1):
                    assert kbest_lines(identifier, result.hypotheses)

    # Languages, parses and facts

    def language(self, chance):
        name, parse = self._language_and_parse(chance)
        valid = (files("smtfb.grammars") / f"{name}.cfg").read_bytes()
        (self.case / "own.cfg").write_bytes(mutated_text(valid, chance))
        language = Language.load(self.case / "own.cfg")
        with suppress(ParseError):
            _round_trip(language, parse.decode())

    def parse(self, chance):
        name, parse = self._language_and_parse(chance)
        damaged = mutated_text(parse, chance).decode(errors="replace")
        assert "\n" not in self._database.execute(damaged)
        language = self._languages[name]
        tokens = " ".join(language.linearize(language.read(parse.decode()))).encode()
        language.delinearize(mutated_text(tokens, chance).decode(errors="replace").split())
        _round_trip(language, damaged)

    def facts(self, chance):
        (self.case / "facts.pl").write_bytes(mutated_text((self._data / "facts.pl").read_bytes(), chance))
        database = smtfb.import_database(self.case / "facts.pl", self.case / "facts.db")
        for parse in chance.sample(self._lines("train.funql"), 30):
            assert "\n" not in database.execute(parse)

    def _language_and_parse(self, chance):
        return chance.choice([("nlmaps", NLMAPS), ("geoquery", chance.choice(self._lines("train.funql")).encode())])

    # Models and forests

    def translator_array(self, chance):
        model = smtfb.load(self._with_damaged_array(self._translator, chance), raw=chance.random() < 0.1)
        self._use(model, [*chance.sample(self._lines("general.de"), 5), "Der Fluesse hauptstadtminister xyz"])

    def parser_array(self, chance):
        model = smtfb.load(self._with_damaged_array(self._parser, chance))
        self._use(model, [*chance.sample(self._lines("train.en"), 2), *QUESTIONS])

    def model_file(self, chance):
        """Any file, with no care for its checksum."""
        model = self._copy(chance.choice([self._translator, self._parser]))
        file = chance.choice([model / "manifest.json", chance.choice(sorted(filter(Path.is_file, model.rglob("*"))))])
        if file.suffix == ".json" and chance.random() < 0.8:
            file.write_text(json.dumps(mutated_json(json.loads(file.read_bytes()), chance)))
        else:
            content = file.read_bytes()
            file.write_bytes(mutated_text(content[:200], chance) + chance.choice([content[200:], content[200:-1]]))
        self._use(smtfb.load(model), ["wie viele staaten grenzen an doravia ?", QUESTIONS[0]])

    def forests(self, chance):
        model, valid, donor = self._forests
        (self.case / "forests").write_bytes(mutated_bytes(valid.read_bytes(), chance))
        for forest in StoredForests(self.case / "forests", model.decoder.vocabulary):
            _use_forest(forest, model.weights, donor)

    def _with_damaged_array(self, original, chance):
        """The checksum is made anew, as if the damage lay between the blocks that it covers in a large array."""
        model = self._copy(original)
        file = chance.choice(sorted(model.rglob("*.npy")))
        arrays = dict(load_arrays(original / file.parent.name))
        if file.stem in ("json", "conventions"):
            content = json.dumps(mutated_json(json.loads(arrays[file.stem].tobytes()), chance))
            arrays[file.stem] = np.frombuffer(content.encode(), np.uint8)
        else:
            arrays[file.stem] = mutated_array(arrays[file.stem], chance)
        shutil.rmtree(file.parent)
        save_arrays(file.parent, arrays)
        return model

    def _copy(self, model):
        return shutil.copytree(model, self.case / "model")

    def _use(self, model, lines):
        for line in lines:
            for hypothesis in model.decode(line, 3).hypotheses:
                assert hypothesis.as_object()
        prepared = model.prepare(lines[0], training_pair=0)
        model.force(prepared, model.translate(lines[0]), model.weights)

    # The valid inputs

    def _lines(self, name):
        return (self._data / name).read_text("utf-8").splitlines()[:200]

    @cached_property
    def _data(self):
        write_demo_data(self.folder)
        return self.folder

    @cached_property
    def _languages(self):
        return {name: Language.load(name) for name in ("nlmaps", "geoquery")}

    @cached_property
    def _database(self):
        return smtfb.import_database(self._data / "facts.pl", self.folder / "facts.db")

    @cached_property
    def _translator(self):
        texts = self._lines("general.de"), self._lines("general.en")
        return smtfb.train(*texts, self.folder / "translator", tokenized=True, jobs=1).folder

    @cached_property
    def _parser(self):
        pairs = {"questions": self._lines("train.en")[:40], "parses": self._lines("train.funql")[:40]}
        names, output = self._data / "names.tsv", self.folder / "parser"
        return smtfb.train_parser(language="geoquery", **pairs, names=names, output=output, jobs=1).folder

    @cached_property
    def _forests(self):
        model = smtfb.load(self._translator).with_options(sparse=True)
        charts = [model.prepare(f"{line} xyz").chart for line in self._lines("general.de")[:2]]
        forests = [prune(model.decoder.forest(chart, model.weights), model.weights, 30) for chart in charts]
        write_forests(forests, model.decoder.vocabulary, self.folder / "forests")
        return model, self.folder / "forests", kbest(forests[0], model.weights, 1)


def _use_forest(forest, weights, donor):
    listed = kbest(forest, weights, 5)
    listed.feature_fields()
    for index, output in enumerate(listed.outputs()):
        listed.tree(index)
        restrict(forest, output.split())
    distribution = Distribution(forest, weights)
    distribution.expected_features()
    distribution.sample(3, 1)
    kbest(with_derivation(prune(forest, weights, 10), donor), weights, 5).outputs()


def _round_trip(language, parse):
    tree = language.read(parse)
    assert language.read(language.write(tree)) == tree
    assert language.delinearize(language.linearize(tree)) is not None
