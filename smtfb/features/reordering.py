"""How much a rule reorders, which cdec's dense features do not say."""

from smtfb.features import Side

NAMES = ("Gaps", "Swap")


def values(source: Side, target: Side) -> dict[str, float]:
    gaps = [symbol for symbol in target if isinstance(symbol, int)]
    return {"Gaps": len(gaps), "Swap": gaps != sorted(gaps)}
