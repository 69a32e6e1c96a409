"""Keeps other sites out. There are no accounts, so whoever can reach the port is a user."""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from smtfb.errors import InputError, excerpt

_HOST = re.compile(r"(?:([\w.-]+)|\[([0-9a-f:.]+)\])(?::\d{1,5})?", re.ASCII | re.IGNORECASE)
_TILES = re.compile(r"(https?://)(\{s\}\.)?([a-z0-9.-]+(?::\d{1,5})?)(/[^\s{}]*(?:\{(?:[xyzrs]|-y)\}[^\s{}]*)+)", re.I)


def tile_source(tiles: str) -> str:
    """The servers behind a tile address, as a content security policy names them."""
    match = _TILES.fullmatch(tiles)
    if match is None or not all(part in match[4] for part in ("{z}", "{x}", "y}")):
        example = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
        raise InputError(f"--tiles takes an address such as {example}, not {excerpt(tiles)}")
    return match[1] + ("*." if match[2] else "") + match[3]


def host_name(host: str) -> str | None:
    """The name in a Host header, without its port and in lower case; None if the header is malformed."""
    match = _HOST.fullmatch(host)
    return (match[1] or match[2]).lower() if match else None


class Guard:
    """Wraps the whole application, so that errors carry its headers too."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str], tiles: str | None) -> None:
        self._app, self._hosts = app, {"localhost"}
        for host in hosts:
            if not (name := host_name(host)):
                raise InputError(f"--allow-host takes a name such as maps.example.org, not {excerpt(host)}")
            self._hosts.add(name)
        # Leaflet cancels the load of a tile by pointing it at an empty data: image.
        images = " ".join(["'self'", "data:", *([tile_source(tiles)] if tiles else [])])
        self._headers = {
            "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
            f"img-src {images}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            "cross-origin-resource-policy": "same-origin",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
            "cache-control": "no-cache",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope["method"], Headers(scope=scope)) if scope["type"] == "http" else None
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, method: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        if not self._is_ours(host_name(host)):
            return 403, "This server does not go by that name. If it should, start it with --allow-host NAME."
        if method in ("GET", "HEAD"):
            return None
        origins = (None, f"http://{host}", f"https://{host}")
        if headers.get("origin") not in origins or headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return 403, "Requests from other sites are refused."
        # A form cannot send this type, and a script on another site needs a CORS preflight, which is never granted.
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return 415, "Send JSON, with the header Content-Type: application/json."
        return None

    def _is_ours(self, name: str | None) -> bool:
        """Stops DNS rebinding, where another site points its own name at this server. That needs a name."""
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name or ""))
        return name in self._hosts
