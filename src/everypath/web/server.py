"""Serves one page on loopback, and passes its questions on. It serves no file."""

import asyncio
import json
import os
import re
import secrets
import socket
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, Final

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from everypath.model.errors import EverypathError
from everypath.report.html.pages import render_page
from everypath.web.guard import Guard
from everypath.web.lanes import Lanes

_MAX_BYTES: Final = 16_000_000
_QUERY: Final = re.compile(rb"[\w%&=+*.~-]*")  # as a form is sent
# An answer that nobody waits for may be nearly done, and its process is worth keeping.
_GRACE_SECONDS: Final = 0.5
_HEADERS: Final = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


async def serve(
    targets: Sequence[str],
    import_path: Sequence[str],
    port: int,
    announce: Callable[[str], None],
) -> None:
    """Until SIGINT or SIGTERM. The address is announced once the targets have been opened."""
    is_case = targets[0].lower().endswith(".json")
    if is_case and len(targets) > 1:
        raise EverypathError(f"{targets[0]} is a case, which must be given alone.")
    lanes, token = Lanes(targets, import_path), secrets.token_urlsafe(24)
    with _listening(port) as listener:
        try:
            opened = await _answered(lanes, "case" if is_case else "program")
            if "graphless" in opened:
                await _answered(lanes, "stack")
            page = _page(opened["target"] if is_case else ", ".join(targets), is_case)
            app = Guard(_application(page, lanes), token)
            config = uvicorn.Config(
                app, lifespan="off", ws="none", proxy_headers=False, log_level="error"
            )
            announce(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
            await _Server(config, lanes).serve([listener])
        finally:
            await lanes.close()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, lanes: Lanes) -> None:
        super().__init__(config)
        self._lanes = lanes

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Searches end first, or their requests would be waited for."""
        await self._lanes.close()
        await super().shutdown(sockets)


async def _answered(lanes: Lanes, question: str) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(await lanes.ask(question))
    if "error" in answer:
        raise EverypathError(answer["error"])
    return answer


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise EverypathError(f"port {port} cannot be used: {reason}. Leave out --port.") from None


def _page(title: str, is_case: bool) -> bytes:
    name = "case" if is_case else "paths"
    styles = ["panes.css", "steps.css"]
    styles += ["failure.css"] if is_case else ["graphs.css", "paths.css"]
    page = render_page(
        f"{name}.html", title=title, styles=styles, scripts=[f"{name}.js"], served=True
    )
    return page.encode("utf-8", "backslashreplace")


def _application(page: bytes, lanes: Lanes) -> Starlette:
    async def show(request: Request) -> Response:
        return Response(page, media_type="text/html", headers=_HEADERS)

    async def answer(request: Request) -> Response:
        if (question := request.path_params["question"]) not in lanes:
            return PlainTextResponse("There is no such question.\n", 404)
        if int(request.headers.get("content-length", _MAX_BYTES + 1)) > _MAX_BYTES:
            return PlainTextResponse(f"A question is at most {_MAX_BYTES:,} bytes.\n", 413)
        with suppress(ClientDisconnect):
            if not _QUERY.fullmatch(query := await request.body()):
                return PlainTextResponse("A question must be percent-encoded.\n", 400)
            if found := await _unless_abandoned(request, lanes.ask(question, query.decode())):
                return Response(found, media_type="application/json", headers=_HEADERS)
        return Response(status_code=204)

    return Starlette(routes=[Route("/", show), Route("/{question}", answer, methods=["POST"])])


async def _unless_abandoned(request: Request, work: Coroutine[None, None, bytes]) -> bytes:
    """The page cancels a question by dropping its request."""
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    with suppress(TimeoutError):
        return await asyncio.wait_for(working, _GRACE_SECONDS)
    return b""
