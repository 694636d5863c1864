"""Handing a file to the browser."""

from urllib.parse import quote

from fastapi import Response


def attachment(name: str, content: bytes | str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, headers={"Content-Disposition": disposition}, media_type=media_type)
