"""Puts the application together, and runs it."""

import ipaddress
import socket
from collections.abc import Iterable
from contextlib import suppress
from typing import Self, cast

import uvicorn
from starlette.types import ASGIApp

from smtfb.errors import InputError
from smtfb.learning.logs.appending import Appender
from smtfb.pipeline.databases import as_osm, check_language, open_database
from smtfb.pipeline.load import ModelOrPath, opened
from smtfb.progress import log as reports
from smtfb.semantic.any_parser import AnyParser
from smtfb.text.lines import StrPath, Text
from smtfb.web.app import build_app
from smtfb.web.desk import Desk
from smtfb.web.guard import Guard
from smtfb.web.messages import Site
from smtfb.web.recorder import Recorder
from smtfb.web.worklist import Worklist


def create_app(
    *,
    parser: ModelOrPath,
    database: StrPath,
    log: StrPath,
    translator: ModelOrPath | None = None,
    questions: Text | None = None,
    threshold: float = 0,
    tiles: str | None = None,
    tile_credit: str | None = None,
    allow_host: Iterable[str] = (),
) -> ASGIApp:
    """The page and its API, as an ASGI application for one process. The arguments are the options of `smtfb serve`."""
    desk = _open_desk(parser, database, translator, threshold)
    worklist = None if questions is None else Worklist(questions)
    site = Site(
        map=desk.atlas.map(tiles, tile_credit) if desk.atlas else None,
        translator=translator is not None,
        judging=worklist is not None,
        examples=[] if worklist else desk.examples(),
    )
    appender = Appender(log)
    app = Guard(build_app(desk, Recorder(desk.parser, appender), worklist, site), allow_host, tiles)
    appender.ready()  # Last, so that a mistake in another argument leaves no empty log behind.
    if worklist:
        worklist.resume(log)
    return app


def _open_desk(parser: ModelOrPath, path: StrPath, translator: ModelOrPath | None, threshold: float) -> Desk:
    reader, database, atlas = cast("AnyParser", opened(parser, "parser")), open_database(path), None
    check_language(reader, database)
    if osm := as_osm(database):
        from smtfb.web.atlas import Atlas

        atlas = Atlas(osm)
    translating = None if translator is None else opened(translator, "translator").with_options(raw=True)
    return Desk(reader, database, atlas, translating, threshold)


class Server:
    """Takes its port at once, so that a busy one is reported before any model is opened."""

    def __init__(self, host: str = "127.0.0.1", port: int = 8000) -> None:
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, TypeError) as error:
            raise InputError(f"cannot listen on {host}, port {port} ({error}); give another --host or --port") from None
        address, port = self._socket.getsockname()[:2]
        self.url = f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
        self._private = ipaddress.ip_address(address).is_loopback
        self._running: uvicorn.Server | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._socket.close()

    def run(self, app: ASGIApp) -> None:
        """Until Ctrl-C, SIGTERM or `stop`."""
        if not self._private:
            reports.warning("anyone who can reach this address can ask, and can write feedback to the log")
        reports.info("serving; stop with Ctrl-C")
        # No access log: the addresses of the map's tiles would show where a user is.
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=10)
        self._running = uvicorn.Server(config)
        with suppress(KeyboardInterrupt):
            self._running.run([self._socket])

    def stop(self) -> None:
        """From another thread."""
        if self._running:
            self._running.should_exit = True
