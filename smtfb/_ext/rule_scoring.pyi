LABEL: str
FEATURES: tuple[str, ...]
MARKS: tuple[str, ...]
