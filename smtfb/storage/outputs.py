"""Outputs that appear whole or not at all.

Work goes into `OUTPUT.partial/result`, under a lock that dies with its process, and is renamed when it is whole.
The rest of `OUTPUT.partial` holds checkpoints, keyed by the run's inputs and settings.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from smtfb.errors import InputError, ResumableError
from smtfb.progress import log

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Work:
    result: Path
    """Where the file or folder is to be made. It does not exist yet."""
    checkpoints: Path
    """A folder that outlives an interrupted run, for the same command to resume from."""


def is_smtfb_folder(path: Path) -> bool:
    try:
        return bool(json.loads((path / MANIFEST).read_bytes())["format"].startswith("smtfb-"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def digest(lines: Iterable[str]) -> str:
    """Identifies a text by its content, however the file was saved."""
    hashed = hashlib.sha256()
    for line in lines:
        hashed.update(f"{line}\n".encode())
    return hashed.hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which then takes the place of `path` in one step. For checkpoints."""
    draft = path.with_name(f"draft-{path.name}")
    _remove(draft)
    yield draft
    _flush(draft)
    draft.replace(path)


def check_output(
    output: str | os.PathLike[str],
    *,
    force: bool,
    inputs: Iterable[str | os.PathLike[str]] = (),
    is_ours: Callable[[Path], bool] = is_smtfb_folder,
) -> None:
    """Refuse an output that exists, unless `force` is set, `is_ours` knows it as ours and it holds no input."""
    path = Path(output)
    for source in inputs:
        if path.exists() and Path(source).resolve().is_relative_to(path.resolve()):
            raise InputError(f"{path} is or holds the input {source}; choose another --output")
    if not os.path.lexists(path) or (path.is_dir() and not any(path.iterdir())):
        return
    if not force:
        raise InputError(f"{path} exists; choose another --output, or replace it with --force")
    if not is_ours(path):
        raise InputError(f"{path} was not written by smtfb, so --force leaves it alone; choose another --output")


@contextmanager
def whole_output(
    output: str | os.PathLike[str],
    *,
    force: bool = False,
    inputs: Iterable[str | os.PathLike[str]] = (),
    key: Mapping[str, object] | None = None,
    is_ours: Callable[[Path], bool] = is_smtfb_folder,
) -> Iterator[Work]:
    """Claim `output`, and move `Work.result` there if the block ends without an error.

    `key` holds the settings and input digests that checkpoints depend on. Unfinished work under another key is an
    error that names what changed, unless `force` discards it.
    """
    inputs = list(inputs)
    check_output(output, force=force, inputs=inputs, is_ours=is_ours)
    path = Path(output).resolve()
    partial = path.with_name(path.name + ".partial")
    work = Work(partial / "result", partial / "checkpoints")
    with _locked(partial, output):
        try:
            _adopt(partial, work, {"smtfb version": version("smtfb"), **(key or {})}, force)
            yield work
            _flush(work.result)
            check_output(output, force=force, inputs=inputs, is_ours=is_ours)
            if path.is_dir():
                path.rename(partial / "replaced")
            work.result.replace(path)
        except BaseException as error:
            _remove(work.result)
            if not _has_checkpoints(work) or (isinstance(error, InputError) and not isinstance(error, ResumableError)):
                shutil.rmtree(partial)
            raise
        shutil.rmtree(partial)


@contextmanager
def _locked(partial: Path, output: object) -> Iterator[None]:
    ours = {"lock", "key.json", "draft-key.json", "result", "checkpoints", "replaced"}
    if partial.exists() and (not partial.is_dir() or {entry.name for entry in partial.iterdir()} - ours):
        raise InputError(f"{partial} is in the way and was not written by smtfb; move it, or choose another --output")
    lock = FileLock(partial / "lock")
    try:
        partial.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is writing {output}; wait for it, or choose another --output") from None
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def _adopt(partial: Path, work: Work, key: Mapping[str, object], force: bool) -> None:
    key = json.loads(json.dumps(key))
    if _has_checkpoints(work):
        earlier = json.loads((partial / "key.json").read_bytes())
        changed = sorted(name for name in earlier.keys() | key.keys() if earlier.get(name) != key.get(name))
        if not changed:
            log.info("resuming from %s", partial)
        elif force:
            _remove(work.checkpoints)
        else:
            raise ResumableError(
                f"{partial} holds an unfinished run that differs in: {', '.join(changed)}. "
                "Repeat that run's command to resume it, or start over with --force"
            )
    _remove(work.result)
    _remove(partial / "replaced")
    with replacing(partial / "key.json") as draft:
        draft.write_text(json.dumps(key), "utf-8")
    work.checkpoints.mkdir(exist_ok=True)


def _has_checkpoints(work: Work) -> bool:
    return work.checkpoints.is_dir() and any(work.checkpoints.iterdir())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    """A rename must not reach the disk before the data does."""
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
