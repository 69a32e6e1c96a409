"""Time against mean model score, one panel for each corpus."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarking.peers import Point

COLOURS = {"smtfb": "#0072b2", "Moses2": "#d55e00", "cdec": "#555555"}
LABELLED = (10, 30, 200, 1000, 5000)


def plot(curves: Mapping[str, Mapping[str, Sequence[Point]]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5 * len(curves), 4), layout="constrained")
    for axes, (corpus, decoders) in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True):
        for name, points in decoders.items():
            places = [(1000 * point.seconds / len(point.outputs), point.score) for point in points]
            axes.plot(*zip(*places, strict=True), "o-", color=COLOURS[name], label=name, markersize=4)
            for point, place in zip(points, places, strict=True):
                if point.pop_limit in LABELLED:
                    style = {"textcoords": "offset points", "fontsize": 8, "color": COLOURS[name]}
                    axes.annotate(f"{point.pop_limit:,}", place, (3, -11), **style)
        axes.set(xscale="log", title=corpus, xlabel="milliseconds a sentence, one thread", ylabel="mean model score")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.1)
        axes.grid(alpha=0.25)
        axes.legend(loc="lower right", title="numbers are pop limits", title_fontsize=8)
    figure.savefig(path, dpi=110)
