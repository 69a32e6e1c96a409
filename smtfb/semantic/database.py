"""What parses are executed against."""

from typing import Protocol


class Database(Protocol):
    @property
    def digest(self) -> str:
        """Identifies the content: two databases with one digest give the same answers."""

    def execute(self, parse: str) -> str:
        """The answer, as one line; empty if the parse is invalid or fails. Never raises, and is thread-safe."""
