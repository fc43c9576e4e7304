"""Turn away requests that the server must not work on, each with its reason."""

import json
import re
from collections.abc import Iterable, Mapping
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 10_000_000

_TOO_LARGE = f"The request is over {MOST_BODY_BYTES // 10**6} MB. Send fewer points at a time."
_LONGEST_REASON = 500
_FLAG = re.compile(r" \(--[\w-]+\)")  # a command's option, which means nothing here


class Guard:
    """Check the Host header and the body's size.

    Another site's page can point its own name at this machine, and then read the training rows through
    /explain. It can't do that with an IP address, so those pass, and names must be known.
    """

    def __init__(self, app: ASGIApp, names: Iterable[str]) -> None:
        self.app, self.names = app, {"localhost", *(name.lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if not self._knows(Headers(scope=scope).get("host", "")):
            reason = "The Host header names another server. To serve that name, start with --allow-host NAME."
            return await _refusal(400, reason)(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await self.app(scope, receive_within_limit, send)

    def _knows(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.names or bool(ip_address(name))
        except ValueError:
            return False


def refuse_bad_input(_: Request, error: Exception) -> Response:
    """Answer 422 in plain words. FastAPI's own answer repeats the input, and fails where that holds NaN."""
    if not isinstance(error, RequestValidationError | ValidationError):
        return _refusal(422, _FLAG.sub("", str(error)))
    if isinstance(getattr(error, "body", None), bytes):
        return _refusal(422, "Send the body as JSON, with the header Content-Type: application/json.")
    return _refusal(422, " ".join(dict.fromkeys(map(_in_words, error.errors()))))


def _in_words(fault: Mapping[str, Any]) -> str:
    """Word one of pydantic's faults, which has a path such as ("body", "points", 0, "lon")."""
    path = list(fault["loc"][1:] if fault["loc"][:1] == ("body",) else fault["loc"])
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON, at character {path[0]}."
    where = f"Point {path[1] + 1}: " if path[:1] == ["points"] and len(path) > 1 else ""
    name, *within = (path[2:] if where else path) or ["point" if where else "body"]
    if name == "attributes" and within:
        return f"{where}The attribute {within[0]!r} must be text in Unicode, a finite number, true, false or null."
    if fault["type"] == "missing":
        return f"{where}{name!r} is missing."
    if fault["type"] == "extra_forbidden":
        return f"{where}There is no field {name!r}. Attributes go inside 'attributes'."
    return f"{where}{name!r} must {fault['msg'].partition('should ')[2] or 'be valid'}."


def _refusal(status: int, reason: str) -> Response:
    return Response(json.dumps({"detail": reason[:_LONGEST_REASON]}), status, media_type="application/json")
