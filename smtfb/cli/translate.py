"""`smtfb translate` and `smtfb decode`."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import click

from smtfb.cli import options
from smtfb.cli.explain import print_explanations
from smtfb.cli.recording import Recording, recording_options
from smtfb.cli.results import print_results
from smtfb.errors import InputError
from smtfb.progress import log
from smtfb.text.lines import TextFile


@click.command()
@click.argument("model")
@options.input_file
@options.kbest
@options.all_derivations
@click.option("--explain", is_flag=True, help="Show each output's tree of rules, and what each feature adds.")
@recording_options
@options.model_options
@click.option("--tokenized", is_flag=True, help="Only checks that the model was trained with --tokenized.")
@options.encoding
@options.as_json
@options.jobs
@options.cluster
@options.quiet
def translate(
    model: str,
    input_file: str,
    kbest: int | None,
    all_derivations: bool,
    explain: bool,
    recording: Recording,
    tokenized: bool,
    encoding: str,
    as_json: bool,
    **others: Any,
) -> None:
    """Translate each line with MODEL."""
    if explain and recording:
        raise click.UsageError("--explain shows no output to log or sample; leave it out")
    recording.refuse_sampling_with(kbest=kbest)
    opened = options.load_model(model, others)
    if tokenized and (opened.options.raw or not opened.manifest.settings.get("tokenized")):
        raise InputError("--tokenized needs a model that was trained with it, and no --raw")
    text, k, distinct = TextFile(input_file, encoding), kbest or 1, not all_derivations
    if explain:
        print_explanations(opened, text, k, distinct=distinct, as_json=as_json, **others)
        return
    results = (
        recording.results(opened, text, partial(opened.decode, k=k, distinct=distinct), **others)
        if recording
        else enumerate(opened.stream(text, k, distinct=distinct, **others))
    )
    print_results(results, text.name, kbest is not None, as_json)


@click.command()
@click.option(
    "--config", "-c", type=options.FILE, required=True, help="A cdec.ini. Its paths are relative to the working folder."
)
@click.option("--weights", "-w", type=options.FILE, help="Weights to use in place of the configuration's.")
@click.option("--input", "-i", "input_file", type=options.FILE, help="Sentences, lattices or <seg> lines.")
@options.kbest
@options.all_derivations
@options.pop_limit
@options.max_length
@options.encoding
@options.as_json
@options.jobs
@options.quiet
def decode(
    config: str,
    weights: str | None,
    input_file: str | None,
    kbest: int | None,
    all_derivations: bool,
    pop_limit: int | None,
    max_length: int,
    encoding: str,
    as_json: bool,
    jobs: int | None,
) -> None:
    """Decode with a cdec configuration and its grammars."""
    from smtfb.decoding.cdec import CdecSystem
    from smtfb.decoding.cdec_config import CdecConfig

    ini = CdecConfig.read(TextFile(config, encoding))
    if ini.quiet:
        log.setLevel(logging.WARNING)
    if pop_limit:
        ini = replace(ini, cubepruning_pop_limit=pop_limit, intersection_strategy="cube_pruning")
    if not (weights := weights or ini.weights):
        raise InputError(f"{config} names no weights; give --weights")
    system = CdecSystem(ini, TextFile(weights, encoding))
    text = TextFile(input_file or ini.input or "-", encoding)
    distinct = not all_derivations and (kbest is not None or ini.unique_k_best)
    results = system.decode(text, kbest or ini.k_best or 1, distinct=distinct, max_length=max_length, jobs=jobs)
    print_results(results, text.name, bool(kbest or ini.k_best), as_json)
