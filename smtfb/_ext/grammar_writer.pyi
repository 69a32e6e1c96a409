from smtfb._ext.grammar import Grammar

class GrammarWriter:
    def format(self, grammar: Grammar) -> bytes: ...
