"""Outputs that appear whole or not at all.

Work goes into `OUTPUT.partial/result`, under a lock that dies with its process, and is renamed when it is whole.
The rest of `OUTPUT.partial` holds checkpoints, keyed by the run's inputs and settings.
"""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from smtfb.errors import InputError, ResumableError
from smtfb.progress import log

MANIFEST = "manifest.json"
_KEY = "key.json"
_LEFTOVERS = ("result", "result-journal", "replaced", f"draft-{_KEY}")
"""What a killed run may leave beside its checkpoints. The journal is SQLite's."""
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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


def open_compressed(path: Path, like: str | os.PathLike[str]) -> IO[bytes]:
    """Open `path` for writing, with the compression that the name `like` shows, if any."""
    from xopen import xopen

    suffix = Path(like).suffix.removeprefix(".")
    return xopen(path, "wb", threads=0, format=suffix if suffix in ("gz", "xz", "bz2", "zst") else None)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which then takes the place of `path` in one step. For checkpoints."""
    draft = path.with_name(f"draft-{path.name}")
    _remove(draft)
    try:
        yield draft
        _flush(draft)
        draft.replace(path)
    finally:
        _remove(draft)


def check_output(
    output: str | os.PathLike[str],
    *,
    force: bool,
    inputs: Iterable[str | os.PathLike[str]] = (),
    is_ours: Callable[[Path], bool] = is_smtfb_folder,
) -> None:
    """Refuse an output that exists, unless `force` is set, `is_ours` knows it as ours and it holds no input."""
    path = Path(output)
    if str(path) == "-" or (path.exists() and not (path.is_file() or path.is_dir())):
        raise ResumableError(f"--output cannot be a pipe or a device, as {path} is; give the name of a new file")
    for source in inputs:
        if path.exists() and Path(source).resolve().is_relative_to(path.resolve()):
            raise ResumableError(f"{path} is or holds the input {source}; choose another --output")
        if path.resolve().is_relative_to(Path(source).resolve()):
            raise ResumableError(f"{path} is inside the input {source}; choose an --output beside it")
    if os.path.ismount(path) or path.resolve() == Path.cwd():
        raise ResumableError(f"the folder {path} cannot be replaced; choose an --output inside it")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ResumableError(f"cannot write {path}: {folder} is not a writable folder; choose another --output")
    if not os.path.lexists(path) or (path.is_dir() and not any(path.iterdir())):
        return
    if not force:
        raise ResumableError(f"{path} exists; choose another --output, or replace it with --force")
    if not is_ours(path):
        raise ResumableError(f"{path} was not written by smtfb, so --force leaves it alone; choose another --output")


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
    error that names what changed, unless `force` discards it. Checkpoints outlive every error but a fault of the
    inputs, since mending that would change the key.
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
            _move(work.result, path, aside=partial / "replaced")
        except BaseException as error:
            _remove(work.result)
            if isinstance(error, OSError) and error.errno in _FULL:
                error.filename = os.fspath(output)  # A failed write names no file, or one that is gone by now.
            if not _has_checkpoints(partial) or _blames_inputs(error):
                _discard(partial)
            elif not isinstance(error, InputError):
                error.add_note(f"The work so far is kept in {partial}; the same command resumes it.")
            raise
        _discard(partial)


@contextmanager
def _locked(partial: Path, output: object) -> Iterator[None]:
    ours = {"lock", _KEY, "checkpoints", *_LEFTOVERS}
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
    """Keep the checkpoints of an earlier run with the same key, and nothing else of it."""
    for name in _LEFTOVERS:
        _remove(partial / name)
    if _has_checkpoints(partial):
        earlier, now = json.loads((partial / _KEY).read_bytes()), json.loads(json.dumps(key))
        changed = sorted(name for name in earlier.keys() | now.keys() if earlier.get(name) != now.get(name))
        if not changed:
            log.info("resuming from %s", partial)
            return
        if not force:
            raise ResumableError(
                f"{partial} holds an unfinished run that differs in: {', '.join(changed)}. "
                "Repeat that run's command to resume it, or start over with --force"
            )
    _remove(partial / _KEY)
    _remove(work.checkpoints)
    with replacing(partial / _KEY) as draft:
        draft.write_text(json.dumps(key), "utf-8")
    work.checkpoints.mkdir()


def _has_checkpoints(partial: Path) -> bool:
    """The key is always deleted first, so checkpoints without one are the rest of a deletion that was cut short."""
    return (partial / _KEY).exists() and any(partial.glob("checkpoints/*"))


def _discard(partial: Path) -> None:
    _remove(partial / _KEY)
    shutil.rmtree(partial)


def _blames_inputs(error: BaseException) -> bool:
    return isinstance(error, InputError) and not isinstance(error, ResumableError)


def _move(result: Path, path: Path, aside: Path) -> None:
    """A folder cannot be replaced in one step, so the old one moves aside, and comes back if the second step fails."""
    try:
        if path.is_dir():
            path.rename(aside)
        result.replace(path)
    finally:
        if aside.exists() and not path.exists():
            aside.rename(path)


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
