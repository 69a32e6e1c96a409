"""The names in `smtfb` itself, which are imported on first use."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import smtfb


def test_type_checkers_see_what_is_exported():
    imports = (node for node in ast.walk(ast.parse(Path(smtfb.__file__).read_bytes())) if type(node) is ast.ImportFrom)
    declared = {
        name.asname: getattr(import_module(node.module), name.name)
        for node in imports
        for name in node.names
        if name.asname
    }
    assert declared == {name: getattr(smtfb, name) for name in smtfb.__all__}


def test_a_misspelt_name_is_no_attribute():
    with pytest.raises(AttributeError, match="trian"):
        _ = smtfb.trian
