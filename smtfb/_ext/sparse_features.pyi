TEMPLATES: dict[str, int]
PREFIXES: tuple[str, ...]
