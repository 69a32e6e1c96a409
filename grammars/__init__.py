"""Grammars of the built-in languages, installed as smtfb.grammars."""
