"""What a run leaves behind besides its weights: each epoch's score, as JSON and as a plot."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from smtfb.training.folder import HISTORY

CURVE = "learning-curve.png"


@dataclass
class History:
    """It holds no timings, so that a run's folder is the same bytes each time."""

    metric: str
    epochs: list[dict[str, float]] = field(default_factory=list)
    """One row for each epoch. Row 0 is for the starting weights."""
    best_epoch: int = 0

    @property
    def has_updates(self) -> bool:
        return any(row["updates"] for row in self.epochs)

    def improved_by(self, score: float) -> bool:
        """A tie goes to the later epoch, which has learnt from more; but never to one that scores nothing."""
        if not self.epochs:
            return True
        best = self.epochs[self.best_epoch]["score"]
        return score > best or score == best != 0

    def save(self, folder: Path) -> None:
        (folder / HISTORY).write_text(json.dumps(asdict(self), indent=2) + "\n", "utf-8")
        self._plot(folder / CURVE)

    def _plot(self, path: Path) -> None:
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        scores = [row["score"] for row in self.epochs]
        figure = Figure(figsize=(6, 3.5), layout="constrained")
        axes = figure.subplots()
        axes.plot(scores, marker=".")
        kept = scores[self.best_epoch]
        axes.plot(
            self.best_epoch, kept, "o", fillstyle="none", ms=11, label=f"kept: epoch {self.best_epoch}, {kept:.2f}"
        )
        axes.set(xlabel="epoch", ylabel=self.metric)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
        figure.savefig(path, dpi=110, metadata={"Software": None})
