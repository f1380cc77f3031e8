"""Serves the page, keeps each open copy of it current, and passes on what the user does there."""

import asyncio
import base64
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.status import WS_1013_TRY_AGAIN_LATER
from starlette.websockets import WebSocket

from models.store import ModelError, Store
from schemas.base import Event
from schemas.listening import ListeningRequested
from schemas.page import PageServed
from schemas.preview import PreviewFrame, PreviewRequested
from schemas.system import Notice, StateRequested
from services.runtime.command_name import MENTION, command
from services.runtime.hosts import outflows
from services.runtime.processes import wanted
from services.runtime.service import Publish, Service, Unavailable
from services.runtime.settings import Settings
from services.storage.page_key import LOOPBACK, read_key, write_key
from services.web.connection import NoticeDismissed, PageConnection, PageRequest
from services.web.origin_guard import OriginGuard
from services.web.panels import Panels
from services.web.server import listen, serve
from services.web.service_list import ServiceList
from services.web.settings.editor import Editor, SettingsOpened
from services.web.settings.proposal import SettingsSubmitted

if TYPE_CHECKING:
    from services.web.network_access import NetworkAccess

MAX_PAGES = 16
_STATIC = Path(__file__).with_name("static")


class Web(Service):
    inputs = (StateRequested, PreviewFrame, *Panels.inputs)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        self._network_access: NetworkAccess | None = None
        key = read_key(settings.paths)
        self._listener = listen(settings.port, key.port)
        self._key = key.model_copy(update={"port": self._listener.getsockname()[1]})
        try:
            if self._key != key:  # skipping the write lets it restart on a full disk
                write_key(settings.paths, self._key)
        except OSError as error:
            self.close()
            fix = "Free some space, or set DESKMATE_HOME to a folder of your own."
            raise Unavailable(f"The page's token cannot be saved: {error}. {fix}") from None
        others = [process.name for process in wanted(settings) if process.name != "web"]
        self._service_list = ServiceList(others, outflows(settings, "web"), time.monotonic())
        self._panels = Panels(self._service_list, settings.token_cap)
        self._editor = Editor(settings, publish, self._service_list)
        self._command = {"typed": command(), "mention": MENTION}
        self._connections: set[PageConnection] = set()
        self._chart_js: Path | None = None
        self._chart_js_problem: str | None = None

    @property
    def due(self) -> float | None:
        return self._service_list.due

    def handle(self, event: Event, now: float) -> None:
        match event:
            case StateRequested():
                self.publish(PageServed(address=f"http://{LOOPBACK}:{self._key.port}/"))
                if any(connection.wants_frame for connection in self._connections):
                    self.publish(PreviewRequested())  # for a restarted vision service
            case PreviewFrame():
                self._show_frame(event.jpeg)
            case _:
                self._panels.handle(event, now)
                self._refresh()

    def tick(self, now: float) -> None:
        self._service_list.tick(now)
        self._refresh()

    async def run(self) -> None:
        routes = [
            WebSocketRoute("/ws", self._serve_page),
            Route("/vendor/chart.js", self._send_chart_js),
            Mount("/", StaticFiles(directory=_STATIC, html=True)),
        ]
        app = Starlette(routes=routes)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._editor.run())
            tasks.create_task(self._fetch_chart_js())
            if host := self.settings.page_address:
                tasks.create_task(self._serve_network(app, host))
            await serve(OriginGuard(app, self._key.port), self._listener)

    def close(self) -> None:
        self._listener.close()

    async def _serve_network(self, app: Starlette, host: str) -> None:
        """Runs beside the loopback server, which still works when a laptop changes network."""
        from services.web.network_access import NetworkAccess

        try:
            self._network_access = access = await asyncio.to_thread(
                NetworkAccess, host, self.settings, self._key
            )
        except Unavailable as error:
            notice = Notice(text=f"{error} Then run `deskmate restart web`.")
            self.publish(notice)
            self.handle(notice, time.monotonic())
            return
        self._refresh()
        with access.listener:
            await serve(OriginGuard(app, self._key.port, access.name), access.listener, access.tls)

    async def _serve_page(self, socket: WebSocket) -> None:
        connection = PageConnection(socket, self._current_panels)
        if not await connection.authenticate(self._key.token):
            return
        if len(self._connections) >= MAX_PAGES:
            reason = f"Deskmate is open in {MAX_PAGES} other pages. Close one."
            await socket.close(WS_1013_TRY_AGAIN_LATER, reason)
            return
        self._connections.add(connection)
        try:
            await connection.run(partial(self._handle_request, connection))
        finally:
            self._connections.remove(connection)
            if connection.holds_talk_key:
                self.publish(ListeningRequested(talking=False))

    def _handle_request(self, connection: PageConnection, request: PageRequest) -> None:
        match request:
            case NoticeDismissed():
                self._panels.dismiss(request.text)
                self._refresh()
            case SettingsOpened():
                self._editor.open(connection.refresh)
            case SettingsSubmitted():
                self._editor.submit(request, connection.refresh)
            case ListeningRequested(talking=bool(down)):
                connection.holds_talk_key = down
                self.publish(request)
            case _:
                connection.wants_frame |= isinstance(request, PreviewRequested)
                self.publish(request)

    def _current_panels(self) -> dict[str, object]:
        library = {"ready": self._chart_js is not None, "problem": self._chart_js_problem}
        return self._panels.panels | {
            "command": self._command,
            "chart_js": library,
            "phone": self._network_access and self._network_access.panel,
        }

    def _refresh(self) -> None:
        for connection in self._connections:
            connection.refresh()

    def _show_frame(self, jpeg: bytes) -> None:
        frame = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        for connection in self._connections:
            if connection.wants_frame:
                connection.wants_frame = False
                connection.refresh(frame=frame)

    async def _fetch_chart_js(self) -> None:
        """Runs while the page is already served, because only the charts need Chart.js."""
        store = Store(self.settings.models)
        try:
            self._chart_js = await asyncio.to_thread(store.get, self.settings.chart_js)
        except ModelError as error:
            fix = "The setting is `chart_js`. Afterwards, run `deskmate restart web`."
            self._chart_js_problem = f"{error} {fix}"
        self._refresh()

    async def _send_chart_js(self, _: Request) -> Response:
        if self._chart_js is None:
            return Response(status_code=404)
        return FileResponse(self._chart_js, media_type="text/javascript")
