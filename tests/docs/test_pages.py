"""The manual names only commands, options and pages that exist."""

import re
import shlex
from pathlib import Path

import click
import pytest

from smtfb.cli.main import smtfb

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^ *```.*?\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def command_lines(page):
    """The words after each `smtfb` that starts a command, in a block or between backticks."""
    inline = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", FENCED.sub("", page))]
    code = "\n".join(FENCED.findall(page) + inline).replace("\\\n", " ")
    for line in re.findall(
        r"(?:^ *(?:\$ )?|\| |&& |/bin/)smtfb +(.*)", re.sub(r" \| (?=smtfb)", "\n", code), re.MULTILINE
    ):
        yield shlex.split(line.split(" | ")[0], comments=True)


def mistakes(words):
    command, words = smtfb, list(words)
    context = click.Context(smtfb)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        if (command := command.get_command(context, name := words.pop(0))) is None:
            return [name]
    options = {name: option for option in command.params for name in option.opts + option.secondary_opts}
    wrong = []
    for word, value in zip(words, [*words[1:], None], strict=False):
        if re.match(r"--?[a-z]", word) and word not in options and word != "--help":
            wrong.append(word)
        elif word in options and isinstance(options[word].type, click.Choice) and value and value.islower():
            wrong += set(value.split("|")) - set(options[word].type.choices)
    return wrong


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_mistakes_are_found():
    page = "`smtfb trian`\n```\n$ smtfb translate mt \\\n --best 2 | smtfb log simulate mt --scale smileys\n```\n"
    assert list(map(mistakes, command_lines(page))) == [["--best"], ["smileys"], ["trian"]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_and_options_exist(page):
    assert not {
        " ".join(words): wrong for words in command_lines(page.read_text("utf-8")) if (wrong := mistakes(words))
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCED.sub("", page.read_text("utf-8"))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.read_text("utf-8")), link
