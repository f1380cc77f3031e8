"""The line to an instance's supervisord."""

import time
from contextlib import suppress
from http.client import HTTPException
from typing import Any, TypedDict
from xmlrpc.client import Fault, ServerProxy

from supervisor.xmlrpc import Faults, SupervisorTransport

from services.cli.output import Failure
from services.runtime.paths import Paths
from services.runtime.processes import CONTROL_SOCKET, SETTINGS_IN_USE
from services.runtime.settings import Settings

# supervisord acts once a second, or when spoken to. Asking this often keeps it prompt.
POLL_S = 0.02


class NotRunning(Failure):
    def __init__(self, paths: Paths) -> None:
        super().__init__(f"Deskmate is not running in {paths.home}. Start it with `deskmate`.")


class ProcessInfo(TypedDict):
    name: str
    pid: int  # 0 unless it runs
    statename: str
    exitstatus: int
    start: int  # Unix seconds; 0 before the first


class Supervisor:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def processes(self) -> dict[str, ProcessInfo]:
        """All but those that the settings turned off."""
        return {
            info["name"]: info
            for info in self._call("getAllProcessInfo")
            if (info["statename"], info["exitstatus"]) != ("EXITED", 0)
        }

    def answers(self) -> bool:
        try:
            self._call("getPID")
        except NotRunning:
            return False
        return True

    def settings(self) -> Settings:
        """Those that the instance runs with, flags included and keys masked."""
        self._call("getPID")
        try:
            return Settings.model_validate_json((self._paths.run / SETTINGS_IN_USE).read_bytes())
        except (FileNotFoundError, ValueError):
            raise Failure("Deskmate is still starting. Try again in a moment.") from None

    def restart(self, name: str) -> None:
        self._call("stopProcess", name, False, harmless=Faults.NOT_RUNNING)
        while self.processes()[name]["statename"] == "STOPPING":
            time.sleep(POLL_S)
        self._call("startProcess", name, False, harmless=Faults.ALREADY_STARTED)

    def shut_down(self) -> None:
        self._call("stopAllProcesses", False)  # together: a shutdown takes them one by one
        self._call("shutdown")
        with suppress(OSError, HTTPException):
            while True:
                with suppress(Fault):
                    self._proxy().getState()
                time.sleep(POLL_S)

    def _call(self, method: str, *arguments: object, harmless: int | None = None) -> Any:
        try:
            return getattr(self._proxy(), method)(*arguments)
        except (OSError, HTTPException):
            raise NotRunning(self._paths) from None
        except Fault as fault:
            if fault.faultCode == Faults.SHUTDOWN_STATE:
                raise NotRunning(self._paths) from None
            if fault.faultCode != harmless:
                raise Failure(f"supervisord refused: {fault.faultString}") from None

    def _proxy(self) -> Any:
        socket = (self._paths.run / CONTROL_SOCKET).resolve()
        transport = SupervisorTransport(serverurl=f"unix://{socket}")
        return ServerProxy("http://localhost", transport).supervisor
