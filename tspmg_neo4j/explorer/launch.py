"""Starts and stops the explorer."""

import secrets
import socket
import sys
import threading
import webbrowser
from typing import Self, Unpack

import uvicorn

from tspmg_neo4j.database.database import Database
from tspmg_neo4j.database.views.view import View
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.explorer.options import ExploreOptions
from tspmg_neo4j.explorer.site import Site
from tspmg_neo4j.explorer.web import application
from tspmg_neo4j.keywords import ExploreKeywords
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.report.nodes import NodeDisplay


def explore(graph: Graph | View | Database, **options: Unpack[ExploreKeywords]) -> "Explorer":
    """Serve a page on this machine for clicking through a graph's patterns, and return at once.

    Args:
        graph: A graph, or a view, which is read once. Given a database, the page offers the views of `inspect`.
        options: Those of `ExploreOptions`, such as `vertex_property="title"`.

    Returns:
        The running explorer, which a notebook shows as the page. It serves until it is closed or Python ends, so a
        script should `wait()`.

    >>> with tspmg.explore(tspmg.datasets.demo_library(), noun="papers", verb="cite", browser=False) as explorer:
    ...     explorer.url.startswith("http://127.0.0.1:")
    Exploring at http://127.0.0.1:...
    True
    """
    explorer = Explorer(graph, ExploreOptions.parse(options))
    explorer.announce()
    return explorer


class Explorer:
    """A running explorer. Anyone on this machine who has its `url` can use it."""

    def __init__(self, graph: Graph | View | Database, options: ExploreOptions, graph_source: str = "") -> None:
        if not isinstance(graph, Graph | View | Database):
            raise TspmgError(f"Expected a Graph, a view or a database, not {type(graph).__name__}.")
        if not isinstance(graph, Database):
            NodeDisplay(graph, options.vertex_property, options.link)  # refuses what could never be shown
        try:
            listener = socket.create_server(("127.0.0.1", options.port))
        except OSError as fault:
            raise TspmgError("Cannot listen on ", Option("port", options.port), f": {fault.strerror}.") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for its body
        port = listener.getsockname()[1]
        token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{port}/{token}/"
        self._options = options
        self._site = Site(graph, options, graph_source)
        settings = uvicorn.Config(
            application(self._site, token, port),
            log_config=None,  # logging is the application's
            access_log=False,  # its lines would hold the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(settings)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), name="tspmg explorer", daemon=True)
        self._thread.start()

    def announce(self) -> None:
        """Print the address, and open it in a browser if that is wanted."""
        print(f"Exploring at {self.url}", flush=True)
        wanted = self._options.browser
        if wanted is None:
            wanted = "ipykernel" not in sys.modules
        if wanted:  # a browser in the terminal would block
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()

    def wait(self) -> None:
        """Block until the explorer is closed, or Ctrl-C is pressed."""
        while self._thread.is_alive():
            self._thread.join(0.5)

    def close(self) -> None:
        """Stop serving, and cancel what is being read or asked."""
        self._site.cancel()
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Explorer({self.url})"

    def _repr_html_(self) -> str:
        return f'<iframe src="{self.url}" title="Explorer" style="width: 100%; height: 820px; border: 0"></iframe>'
