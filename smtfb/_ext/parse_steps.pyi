from smtfb._ext.fragments import Fragments

class Steps:
    def __init__(self, fragments: Fragments) -> None: ...
