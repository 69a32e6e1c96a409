LABEL: str
FEATURES: tuple[str, ...]
