"""What every model has, whether it decodes a chart or runs a network: all that serving needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, cast, overload

from smtfb.decoding.limits import DEFAULT_MAX_LENGTH, MAX_KBEST, MAX_LENGTH
from smtfb.decoding.results import Result, Scored, Tally, length_refusal
from smtfb.errors import InputError, ResumableError
from smtfb.parallel import ClusterAddress, Resident, Workers, workers_of
from smtfb.text.lines import StrPath, TextFile, lines_of, name_of
from smtfb.training.folder import Manifest

_FORM_SAMPLE = 512


@dataclass(frozen=True)
class Options:
    """How a model is run. None of this is stored."""

    weights: StrPath | Mapping[str, float] | None = None
    """In place of the model's own."""
    pop_limit: int | None = None
    raw: bool = False
    """Read and write raw text, though the model was trained on tokenised text."""
    max_length: int = DEFAULT_MAX_LENGTH
    sparse: bool = False
    """Compute the sparse features even if none of them has a weight."""
    rules_only: bool = False
    """Open no language models, since nothing will be decoded."""

    def __post_init__(self) -> None:
        if not 1 <= self.max_length <= MAX_LENGTH:
            raise InputError(f"--max-length must be from 1 to {MAX_LENGTH:,}, not {self.max_length}")
        if self.pop_limit is not None and not 1 <= self.pop_limit <= 10**9:
            raise InputError(f"--pop-limit must be at least 1, not {self.pop_limit}")

    @property
    def search(self) -> dict[str, Any]:
        """Those, besides the weights and features, that the outputs depend on."""
        return {"pop_limit": self.pop_limit, "raw": self.raw, "max_length": self.max_length}


def check_kbest(k: int) -> None:
    if not 1 <= k <= MAX_KBEST:
        raise InputError(f"--kbest must be from 1 to {MAX_KBEST:,}, not {k}")


class RefusedError(InputError):
    """One line cannot be decoded, but the others can."""


Found = TypeVar("Found", bound=Scored, covariant=True)
Item = TypeVar("Item")
Mapped = TypeVar("Mapped")


class Model(Resident, ABC, Generic[Found]):
    """An opened model folder. Threads may share one.

    Inside, an output is its tokens joined by spaces; `read_output` leads there from what users see.
    """

    def __init__(self, folder: Path, manifest: Manifest, options: Options) -> None:
        self.folder, self.manifest, self.options = folder, manifest, options
        self._open()

    @abstractmethod
    def _open(self) -> None:
        """Map the folder's parts."""

    @property
    def digest(self) -> str:
        """Identifies the model with its weights."""
        return self.manifest.digest

    @abstractmethod
    def _decode(self, line: str, k: int, distinct: bool) -> Result:
        """May raise RefusedError."""

    @abstractmethod
    def read_output(self, text: str) -> str:
        """A reference as the tokens that the decoder would have to produce. May raise ValueError."""

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker maps the same folder.
        return _reopened, (type(self), self.folder, self.manifest.digest, self._options_in_full())

    def _options_in_full(self) -> Options:
        """Those that open the model again without any file outside its folder."""
        return self.options

    def check_sources(self, lines: Sequence[str], name: str) -> None:
        """Refuse a text that is plainly not in the form that the model reads."""

    def check_outputs(self, lines: Sequence[str], name: str) -> None:
        """Refuse references that are plainly not in the form that the model writes."""

    def with_options(self, **changes: Any) -> Self:
        """The same folder, opened with other `Options`."""
        options = replace(self.options, **changes)
        return self if options == self.options else type(self)(self.folder, self.manifest, options)

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, lines: str, *, jobs: int | None = None, cluster: ClusterAddress = None
    ) -> str: ...
    @overload
    def translate(
        self, lines: Iterable[str], *, jobs: int | None = None, cluster: ClusterAddress = None
    ) -> list[str]: ...
    def translate(
        self, lines: str | Iterable[str], *, jobs: int | None = None, cluster: ClusterAddress = None
    ) -> str | list[str]:
        """The best output of one line, or of each of many. A line past `max_length` is logged, and its output empty."""
        tally = Tally("the input")
        if isinstance(lines, str):
            return next(tally.watch([self.decode(lines)])).output
        return [result.output for result in tally.watch(self.stream(lines, jobs=jobs, cluster=cluster))]

    def kbest(self, line: str, k: int, *, distinct: bool = True) -> list[Found]:
        """Up to `k` outputs, best first, with their scores and features."""
        result = self.decode(line, k, distinct=distinct)
        if result.refusal:
            raise RefusedError(result.refusal)
        return cast("list[Found]", list(result.hypotheses))

    def stream(
        self,
        lines: Iterable[str],
        k: int = 1,
        *,
        distinct: bool = True,
        jobs: int | None = None,
        cluster: ClusterAddress = None,
    ) -> Iterator[Result]:
        """`decode` each line as it arrives."""
        return self.map(partial(self.decode, k=k, distinct=distinct), self.checked(lines), jobs, cluster)

    def map(
        self, function: Callable[[Item], Mapped], items: Iterable[Item], jobs: int | None, cluster: ClusterAddress
    ) -> Iterator[Mapped]:
        """One map on `workers` that are there only for it."""
        with self.workers(jobs, cluster) as workers:
            yield from workers.map(function, items)

    def workers(self, jobs: int | None, cluster: ClusterAddress) -> AbstractContextManager[Workers]:
        """Where the options `--jobs` and `--cluster` say that it is to run."""
        return workers_of(jobs, cluster)

    def decode(self, line: str, k: int = 1, *, distinct: bool = True) -> Result:
        check_kbest(k)
        try:
            return self._decode(line, k, distinct)
        except RefusedError as error:
            return Result(refusal=str(error))

    def _check_length(self, words: int) -> None:
        if refusal := length_refusal(words, self.options.max_length):
            raise RefusedError(refusal)

    def checked(self, lines: Iterable[str]) -> Iterable[str]:
        """The same lines, refused if they are plainly not in the form that the model reads."""
        name, lines = name_of(lines), lines_of(lines)
        if isinstance(lines, Sequence) or (isinstance(lines, TextFile) and Path(lines.path).is_file()):
            self.check_sources(list(islice(lines, _FORM_SAMPLE)), name)
            return lines
        return self._checked_on_arrival(lines, name)

    def _checked_on_arrival(self, lines: Iterable[str], name: str) -> Iterator[str]:
        """A pipe cannot be read ahead, so its form is checked whenever the number of lines seen has doubled."""
        seen: list[str] = []
        for line in lines:
            if len(seen) < _FORM_SAMPLE:
                seen.append(line)
                if len(seen).bit_count() == 1:
                    self.check_sources(seen, name)
            yield line
        self.check_sources(seen, name)


def _reopened(kind: type[Model[Any]], folder: Path, digest: str, options: Options) -> Model[Any]:
    if not folder.is_dir() or (manifest := Manifest.load(folder)).digest != digest:
        raise ResumableError(f"a worker does not have this model at {folder}; put it on a file system that all share")
    return kind(folder, manifest, options)
