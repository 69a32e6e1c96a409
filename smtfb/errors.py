"""The exception that means "the input is at fault"."""


class InputError(ValueError):
    """A user's mistake. The message names the file, the line and the remedy; the command line exits with 2."""

    @classmethod
    def at(cls, name: object, line: int, problem: str) -> "InputError":
        """An error on a line, counted from 1, of the file called `name`."""
        return cls(f"{name}, line {line}: {problem}")


class ResumableError(InputError):
    """A mistake that can be mended without changing the run's inputs, so its checkpoints stay."""


class CutOffError(InputError):
    """A file ends in the middle of its last line. All before it has been read."""


def excerpt(text: str, limit: int = 60) -> str:
    """A user's text, quoted and shortened for a message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")
