from enum import IntEnum

from smtfb._ext.vocabulary import Vocabulary

class Template(IntEnum):
    Guide = ...

def add_atoms(vocabulary: Vocabulary) -> list[int]: ...
