"""The explorer's HTTP: who may ask, which address leads where, and stopping work that nobody waits for."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.explorer import site as pages
from tspmg_neo4j.explorer.address import Address
from tspmg_neo4j.explorer.opening import PageMonitor
from tspmg_neo4j.explorer.site import Site
from tspmg_neo4j.monitor import Monitor

Work = Callable[[str, Address, Monitor], Response]  # takes the name of a panel, if the path has one

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src data:; "
        "form-action 'self'; base-uri 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(site: Site, token: str, port: int) -> ASGIApp:
    def screen(_: str, address: Address, monitor: Monitor) -> Response:
        page = site.screen(address)
        shortcut = site.shortcut(address)  # only now, since the graph may just have been read
        return RedirectResponse(str(shortcut), 303) if shortcut else HTMLResponse(page)

    def panel(name: str, address: Address, monitor: Monitor) -> Response:
        return HTMLResponse(site.panel(name, address, monitor))

    def code(name: str, address: Address, monitor: Monitor) -> Response:
        return HTMLResponse(site.code(name, address, monitor))

    def csv(name: str, address: Address, monitor: Monitor) -> Response:
        return _download(site.csv(name, address, monitor), f"{name}.csv", "text/csv")

    def report(name: str, address: Address, monitor: Monitor) -> Response:
        return _download(site.report(name, address, monitor), f"{name}.html", "text/html")

    def items(_: str, address: Address, monitor: Monitor) -> Response:
        return JSONResponse(site.items(address))

    def command(action: Callable[[], None], _: str, address: Address, monitor: Monitor) -> Response:
        action()
        return RedirectResponse(f"./{address}", 303)

    routes = [
        Route("/", _endpoint(site, screen, whole_page=True)),
        Route("/panel-{name}", _endpoint(site, panel)),
        Route("/code-{name}", _endpoint(site, code)),
        Route("/csv-{name}", _endpoint(site, csv)),
        Route("/report-{name}", _endpoint(site, report)),
        Route("/items", _endpoint(site, items)),
        Route("/cancel", _endpoint(site, partial(command, site.cancel)), methods=["POST"]),
        Route("/read", _endpoint(site, partial(command, site.read_again)), methods=["POST"]),
        Route("/explorer.css", lambda _: Response(pages.style(), media_type="text/css")),
        Route("/explorer.js", lambda _: Response(pages.script(), media_type="text/javascript")),
    ]
    return _Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)]), token, port)


def _download(text: str, name: str, media_type: str) -> Response:
    return Response(text, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})


def _endpoint(site: Site, work: Work, whole_page: bool = False) -> Callable[[Request], Awaitable[Response]]:
    """Do the work in a thread of its own, and cancel it when the browser hangs up. A refusal is a sentence."""

    def respond(request: Request, monitor: Monitor) -> Response:
        try:
            return work(request.path_params.get("name", ""), Address.parse(request.query_params), monitor)
        except TspmgError as refusal:
            return HTMLResponse(site.problem(str(refusal), whole_page), 422)

    async def endpoint(request: Request) -> Response:
        monitor = PageMonitor()
        watcher = asyncio.create_task(_cancel_when_left(request, monitor))
        try:
            return await run_in_threadpool(respond, request, monitor)
        finally:
            watcher.cancel()

    return endpoint


async def _cancel_when_left(request: Request, monitor: Monitor) -> None:
    try:
        while (await request.receive())["type"] != "http.disconnect":
            pass
    finally:
        monitor.cancel()


class _Guard:
    """Answers only requests that have the token, and name this machine as their host.

    Other users of the machine lack the first. A web page whose name is made to point here fails the second.
    """

    def __init__(self, inner: ASGIApp, token: str, port: int) -> None:
        self._inner = inner
        self._token = token.encode()
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        offered = scope["raw_path"].removeprefix(b"/").partition(b"/")[0]
        if secrets.compare_digest(offered, self._token) and Headers(scope=scope).get("host") in self._hosts:
            await self._inner(scope, receive, send_with_headers)
        else:
            refusal = PlainTextResponse("Open the whole address that the explorer printed.", 403)
            await refusal(scope, receive, send_with_headers)
