"""A neural parser's learnt parts, and their place in a model's folder."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.numpy import load, save

from smtfb._ext.name_tagger import NameTagger
from smtfb.neural.network import Network
from smtfb.neural.optimizer import Parameters
from smtfb.neural.options import Options
from smtfb.neural.reading import QuestionReader
from smtfb.neural.settings import NeuralSettings
from smtfb.semantic.parsing.mentions import Copier
from smtfb.semantic.parsing.names import Gazetteer, Listed, Usage
from smtfb.semantic.parsing.rewrites import Rewrite
from smtfb.semantic.parsing.tables import load_tables, save_tables
from smtfb.semantic.parsing.words import Reader
from smtfb.storage.arrays import load_arrays, save_arrays
from smtfb.training.folder import Manifest, damaged

NETWORK = "network.safetensors"


def save_reader(reader: QuestionReader, options: Options, folder: Path) -> None:
    """All that later learning leaves alone."""
    copier, gazetteer = reader.copier, reader.gazetteer
    tables = {
        "tokens": options.tokens,
        "names": [gazetteer.usage.to_json(), gazetteer.listed],
        "copier": [copier.rewrites, copier.lowercase_names],
        "reader": [reader.cased, reader.rare, reader.suffixes],
    }
    save_tables(folder, copier.language, tables)
    save_arrays(folder / "tagger", reader.tagger.to_arrays())


def load_reader(folder: Path, words: Reader) -> tuple[QuestionReader, Options]:
    language, tables = load_tables(folder)
    (usage, listed), (rewrites, lowercase) = tables["names"], tables["copier"]
    gazetteer = Gazetteer(Usage.from_json(usage), list(map(Listed._make, listed)), words)
    copier = Copier(language, [Rewrite(*fields) for fields in rewrites], lowercase)
    tagger = NameTagger.from_arrays(**load_arrays(folder / "tagger"))
    options = Options(language, tables["tokens"])
    return QuestionReader(gazetteer, copier, tagger, options.strings, *tables["reader"]), options


def save_network(parameters: Parameters, manifest: Manifest, folder: Path) -> None:
    """With the manifest, which holds the file's checksum, so that its digest identifies the weights."""
    content = save(parameters)
    (folder / NETWORK).write_bytes(content)
    replace(manifest, inputs={**manifest.inputs, NETWORK: hashlib.sha256(content).hexdigest()}).save(folder)


def load_network(folder: Path, manifest: Manifest, options: Options) -> Network:
    try:
        content = (folder / NETWORK).read_bytes()
        if hashlib.sha256(content).hexdigest() != manifest.inputs[NETWORK]:
            raise ValueError("its content has changed")
        with torch.random.fork_rng([]):  # Opening a model must not use up the caller's random numbers.
            network = Network(options, NeuralSettings(**manifest.settings["parser"]))
        parameters: Mapping[str, Any] = load(content)
        network.load_state_dict({name: torch.tensor(value) for name, value in parameters.items()})
    except (OSError, ValueError, RuntimeError) as error:
        raise damaged(folder / NETWORK, error) from None
    return network.requires_grad_(False).eval()
