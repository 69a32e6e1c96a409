"""The routes. Those that compute are plain functions, which FastAPI runs on threads."""

from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from smtfb.errors import InputError
from smtfb.web import messages
from smtfb.web.desk import Desk
from smtfb.web.exchanges import Refusal
from smtfb.web.recorder import Recorder
from smtfb.web.worklist import Worklist

if TYPE_CHECKING:
    from smtfb.web.atlas import Atlas

_STATIC = Path(__file__).with_name("static")


def build_app(desk: Desk, recorder: Recorder, worklist: Worklist | None, site: messages.Site) -> FastAPI:
    # FastAPI's own documentation pages would load their scripts from another server.
    app = FastAPI(
        title="smtfb",
        docs_url=None,
        redoc_url=None,
        openapi_url="/api/openapi.json",
        max_body_size=messages.LARGEST_BODY,
    )
    for kind in (InputError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error_reply)
    _add_page(app, site)
    _add_questions(app, desk)
    _add_feedback(app, desk, recorder, worklist)
    if desk.atlas:
        _add_map(app, desk.atlas)
    return app


def _add_page(app: FastAPI, site: messages.Site) -> None:
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount("/leaflet", StaticFiles(directory=str(files("js_lib_leaflet") / "static/js_lib_leaflet")))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/site")
    async def settings() -> messages.Site:
        """What this server offers."""
        return site


def _add_questions(app: FastAPI, desk: Desk) -> None:
    @app.post("/api/ask")
    def ask(request: messages.Ask) -> messages.Reading:
        """Parse a question and answer it."""
        return desk.ask(request)

    @app.post("/api/answer")
    def answer(request: messages.Page) -> messages.Answer:
        """Another page of a reading's answer."""
        return desk.page(request)

    @app.post("/api/alternative")
    def alternative(request: messages.Reconsider) -> messages.Alternative:
        """The best reading without the statements that are judged wrong. Nothing is logged."""
        return messages.Alternative(reading=desk.reconsider(request))


def _add_feedback(app: FastAPI, desk: Desk, recorder: Recorder, worklist: Worklist | None) -> None:
    @app.post("/api/feedback")
    def feedback(request: messages.Feedback) -> messages.Saved:
        """Append a judgement to the log. The reply is sent once it is on the disk."""
        exchange = desk.exchanges[request.id]
        recorder.record(exchange, request)
        if worklist:
            worklist.finish(exchange.question)
        return messages.Saved()

    @app.post("/api/next")
    async def next_question() -> messages.Progress:
        """The next question of the list that has no feedback yet."""
        if worklist is None:
            raise Refusal(404, "This server has no list of questions; start it with --questions FILE.")
        return worklist.next()


def _add_map(app: FastAPI, atlas: "Atlas") -> None:
    @app.post("/api/place")
    def place(location: messages.Location) -> messages.Place:
        """The town around a location."""
        return messages.Place(area=atlas.area_at(location))

    @app.get("/api/sketch/{zoom}/{x}/{y}.svg", response_class=Response)
    def sketch(zoom: int, x: int, y: int) -> Response:
        """A tile of the background map, drawn from the database."""
        return Response(atlas.sketch(zoom, x, y), headers={"cache-control": "max-age=600"}, media_type="image/svg+xml")


async def _error_reply(_request: Request, error: Exception) -> JSONResponse:
    """One sentence. FastAPI's own reply would send the whole input back."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = ".".join(part[:40] for part in first["loc"][1:3] if isinstance(part, str)) or "request"
        message = f"Check the {field}: {first['msg'].removeprefix('Value error, ')}."
        return JSONResponse({"error": message.encode(errors="replace").decode()}, 422)
    if isinstance(error, HTTPException):
        return JSONResponse({"error": f"{error.detail}."}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, error.status if isinstance(error, Refusal) else 422)
