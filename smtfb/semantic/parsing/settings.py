"""How a parser is trained. The defaults were chosen by cross-validation on training sets."""

from dataclasses import dataclass

from smtfb._ext.parse_features import Template
from smtfb.errors import InputError
from smtfb.learning.settings import check_settings

WIDTH = 16
"""The default for `--pop-limit`: the prefixes kept at each step, and the parses in a chart."""
MARGIN = 8.0
"""At that width, how far a parse's log probability may be behind the best one's."""
TRAINING_WIDTH = 24
MOST_NODES = 250
"""A training pair with a larger parse is skipped, and the search gives up on one."""
GUIDE_ONLY = frozenset(
    {
        "Word",
        "WordInSlot",
        "Earlier",
        "LongPath",
        "PreviousTwo",
        "NextTwoWords",
        "WordBehind",
        "FirstOpenWord",
        "LastWord",
    }
)
"""Templates that would make charts larger and their ranking no better."""


@dataclass(frozen=True)
class ParserSettings:
    folds: int = 5
    """Whatever a later stage learns from was made without the pair in hand, by this many folds."""
    epochs: int = 10
    rate: float = 0.1
    option_rate: float = 0.3
    """Adagrad's rates in the guide: for the features of a step's context, and for those of its options."""
    dropout: float = 0.2
    damping: float = 2.0
    """What Adagrad's sums of squares start from."""
    penalty: float = 10.0
    """On the squares of the sparse weights."""
    copy_words: bool = True
    """Let a parse copy unknown words into strings that are not names."""
    rank: bool = True
    """Learn the weights. Without this, parses are ranked by the guide alone."""
    without: tuple[str, ...] = ()
    """Feature templates to leave out."""

    def __post_init__(self) -> None:
        rates = dict.fromkeys(("rate", "option_rate", "damping", "penalty"), (1e-9, 1e9))
        check_settings(self, {}, {"folds": (2, 100), "epochs": (1, 10**6), "dropout": (0, 0.9), **rates})
        if unknown := set(self.without).difference(Template.__members__):
            raise InputError(f"there is no template {min(unknown)}; choose from {', '.join(Template.__members__)}")

    @property
    def guide_templates(self) -> frozenset[Template]:
        return frozenset(template for template in Template if template.name not in self.without)

    @property
    def chart_templates(self) -> frozenset[Template]:
        return frozenset(template for template in self.guide_templates if template.name not in GUIDE_ONLY)
