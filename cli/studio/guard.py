"""Keeping other web pages away from the studio."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

_HEADERS = {
    # Engraved SVG styles itself; nothing else may be inline, and nothing comes from outside.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "font-src 'self' data:; img-src 'self' data:; media-src 'self' blob:; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
MOST_BYTES = 100_000_000
RowId = Annotated[int, Field(ge=0, lt=2**31)]  # bounded, so that SQLite can take it
_Handler = Callable[[Request], Awaitable[Response]]


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def guard_for(port: int) -> Callable[[Request, _Handler], Awaitable[Response]]:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def guard(request: Request, handle: _Handler) -> Response:
        host, length = request.headers.get("host"), request.headers.get("content-length", "0")
        if host not in hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal(403, "The studio answers only its own page.")
        if "transfer-encoding" in request.headers or int(length) > MOST_BYTES:
            return refusal(413, f"A file must state its size, of at most {MOST_BYTES // 10**6} MB.")
        response = await handle(request)
        response.headers.update(_HEADERS)
        return response

    return guard
