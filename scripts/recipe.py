"""What the experiment recipes share: options, a work folder that resumes, measured tuning runs and tables."""

import argparse
import json
import logging
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import smtfb
from benchmarking.processes import measure_call
from smtfb.storage.outputs import replacing
from smtfb.text.lines import TextFile


def options(description: str | None, work: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--work", type=Path, default=Path(work), help="finished steps in this folder are not repeated")
    parser.add_argument("--jobs", type=int, help="threads; by default, the usable cores")
    return parser


def run(main: Callable[[], None]) -> None:
    _show_progress()
    try:
        main()
    except smtfb.InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def lines(path: Path) -> list[str]:
    """Of the file, or of its compressed copy."""
    return list(TextFile(corpus_file(path)))


def corpus_file(path: Path) -> Path:
    return next((file for end in ("", ".gz", ".xz") if (file := path.with_name(path.name + end)).exists()), path)


def made(output: Path, make: Callable[..., object], *arguments: Any, **settings: Any) -> Path:
    """Call one of smtfb's functions, unless its output is there. They write it whole or not at all."""
    if not output.exists():
        print(f"\n== {output}", file=sys.stderr)
        make(*arguments, output=output, **settings)
    return output


def remembered(path: Path, compute: Callable[[], Any]) -> Any:
    if not path.exists():
        value = compute()
        with replacing(path) as draft:
            draft.write_text(json.dumps(value, ensure_ascii=False, indent=0), "utf-8")
    return json.loads(path.read_bytes())


def measured_tuning(model: Path, output: Path, *, raw: bool = False, **settings: Any) -> dict[str, Any]:
    """Tune in a fresh process. Returns what it cost."""

    def tune() -> dict[str, Any]:
        print(f"\n== {output}", file=sys.stderr)
        rows, cost = measure_call(_tune, model, output, raw, settings)
        return {
            **cost._asdict(),
            "decoding": sum(row["decoding_seconds"] for row in rows),
            "feedback": sum(row.get("feedback_seconds", 0) for row in rows),
            "resumed": not rows or rows[0]["epoch"] > 0,
        }

    return remembered(output.with_name(f"{output.name}.cost.json"), tune)  # type: ignore[no-any-return]


def _tune(model: Path, output: Path, raw: bool, settings: dict[str, Any]) -> list[Any]:
    """The rows of the epochs that it ran."""
    _show_progress()
    rows: list[Any] = []
    if width := settings.pop("parser_pop_limit", None):
        settings["parser"] = [smtfb.load(parser, pop_limit=width) for parser in settings["parser"]]
    smtfb.tune(smtfb.load(model, raw=raw), output=output, on_epoch=rows.append, force=True, **settings)
    return rows


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown."""
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")


def _show_progress() -> None:
    logging.getLogger("smtfb").addHandler(logging.StreamHandler())
    logging.getLogger("smtfb").setLevel(logging.INFO)
