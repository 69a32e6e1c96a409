"""Which rules are extracted. Light enough for the command line to import."""

from dataclasses import asdict, dataclass

from smtfb.errors import InputError

LOOSE = 3
"""The looseness of `--loose`."""

_RANGES = {
    "max_span": (1, 48),
    "max_symbols": (1, 20),
    "max_gaps": (0, 2),
    "looseness": (0, 6),
    "sample_size": (0, 10**9),
}


@dataclass(frozen=True)
class RuleSettings:
    max_span: int = 15
    """Words that a rule covers, on either side."""
    max_symbols: int = 5
    """Words and gaps on the source side."""
    max_gaps: int = 2
    looseness: int = 0
    """0 is tight: phrases start and end with aligned words. Otherwise source phrases need not, and a target side
    may take in or give up this many unaligned words at its edges."""
    sample_size: int = 300
    """Occurrences of a pattern that are counted; 0 counts all."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            low, high = _RANGES[name]
            if not (isinstance(value, int) and low <= value <= high):
                raise InputError(f"--{name.replace('_', '-')} must be from {low} to {high:,}, not {value}")
