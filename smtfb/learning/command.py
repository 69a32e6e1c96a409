"""Feedback from a user's own program, which stays running and speaks JSON Lines."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from smtfb.errors import InputError, ResumableError, excerpt
from smtfb.learning.feedback import FunctionFeedback, checked_reward
from smtfb.progress import log

ATTEMPTS = 2
"""For one output, each with a fresh process."""
MOST_FAILURES = 3
"""Outputs in a row without a reply, after which the program is taken to be down."""
LONGEST_REPLY = 1 << 20
_GRACE_SECONDS = 2


class _NoReplyError(Exception):
    """The program crashed, or ran out of time."""


class CommandFeedback(FunctionFeedback):
    """Writes `{"source", "output"}` and reads `{"reward"}`, a line each. An output without a reply has no verdict."""

    def __init__(self, command: str, timeout: float) -> None:
        if not 0 < timeout <= 10**6:
            raise InputError(f"--feedback-timeout must be above 0 and at most 1,000,000 seconds, not {timeout}")
        super().__init__(self._ask)
        self._command, self._timeout = command, timeout
        self._program: _Program | None = None
        self._failures = 0
        self._unanswered: set[tuple[str, str]] = set()  # Not in the journal, so a resumed run asks again.
        self._in_use = False

    @contextmanager
    def in_use(self, checkpoints: Path) -> Iterator[None]:
        self._in_use = True
        try:
            with super().in_use(checkpoints):
                yield
        finally:
            self._in_use = False
            self._stop(_GRACE_SECONDS)

    def judge(self, source: str, output: str) -> float | None:
        try:
            return super().judge(source, output)
        except _NoReplyError:
            return None

    def _ask(self, source: str, output: str) -> float | None:
        problem = ""
        if (source, output) in self._unanswered:
            raise _NoReplyError
        for _ in range(ATTEMPTS):
            if self._failures >= MOST_FAILURES or not self._in_use:  # Other threads go on while the run fails.
                raise self._down()
            program = self._program = self._program or _Program(self._command)
            try:
                reply = program.exchange({"source": source, "output": output}, self._timeout)
            except _NoReplyError as error:
                problem = str(error)
                self._stop(0)
            else:
                self._failures = 0
                return _reward_in(reply, output)
        log.warning("the feedback command %s on %s, which gets no verdict", problem, excerpt(output))
        self._unanswered.add((source, output))
        self._failures += 1
        raise self._down() if self._failures >= MOST_FAILURES else _NoReplyError

    def _down(self) -> ResumableError:
        return ResumableError(
            f"the feedback command {excerpt(self._command)} gave no reply for {MOST_FAILURES} outputs in a row. It "
            "must keep running, answer each line with one line, and flush. Mend it, or raise --feedback-timeout if it "
            "is slow; the run will resume"
        )

    def _stop(self, grace: float) -> None:
        program, self._program = self._program, None
        if program:
            program.stop(grace)


def _reward_in(reply: bytes, output: str) -> float | None:
    try:
        value = json.loads(reply)
        return checked_reward(value["reward"] if isinstance(value, dict) else value, output)
    except (ValueError, KeyError, RecursionError):
        raise ResumableError(
            f"the feedback command replied {excerpt(reply.decode(errors='replace').strip())} for {excerpt(output)}; "
            'reply like {"reward": 1}, with a number from 0 to 1 or null, and print all else to standard error'
        ) from None


class _Program:
    def __init__(self, command: str) -> None:
        # In a process group of its own, so that stopping the shell also stops what the shell started.
        self._process = subprocess.Popen(
            command, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._courier = ThreadPoolExecutor(1)  # Writing can block as well as reading.

    def exchange(self, request: Any, timeout: float) -> bytes:
        try:
            reply = self._courier.submit(self._write_and_read, json.dumps(request).encode() + b"\n").result(timeout)
        except TimeoutError:
            raise _NoReplyError(f"took over {timeout:g} s") from None
        except OSError:
            reply = b""
        if not reply.endswith(b"\n") and len(reply) < LONGEST_REPLY:
            raise _NoReplyError("exited")
        return reply

    def _write_and_read(self, request: bytes) -> bytes:
        self._requests.write(request)
        self._requests.flush()
        return self._replies.readline(LONGEST_REPLY)

    def stop(self, grace: float) -> None:
        """Close its input, and give it `grace` seconds to exit by itself."""
        self._courier.submit(self._requests.close)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._courier.submit(self._replies.close)
        self._courier.shutdown(wait=False)
