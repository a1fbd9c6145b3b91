"""Admits only this start's own page. The server runs the user's code, so no other may drive it."""

import re
import secrets
from typing import Final

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# With any port, since a tunnel may forward another one to ours.
_LOOPBACK: Final = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(HTTPConnection(scope))
        app = PlainTextResponse(f"Refused: {refusal}\n", 403) if refusal else self._app
        await app(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> str:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return "this server answers only to 127.0.0.1 and localhost."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "the request comes from another site's page."
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "open the whole address that `everypath ui` printed. Each start has a new token."
        return ""
