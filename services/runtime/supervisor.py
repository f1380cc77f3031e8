"""A client for an instance's supervisord."""

import time
from contextlib import suppress
from http.client import HTTPException
from typing import Any, TypedDict
from xmlrpc.client import Fault, ServerProxy

from supervisor.xmlrpc import Faults, SupervisorTransport

from services.runtime.paths import Paths
from services.runtime.processes import CONTROL_SOCKET, SETTINGS_IN_USE
from services.runtime.settings import Settings

# supervisord acts once a second, or on a request. Polling this often keeps it responsive.
POLL_S = 0.02


class ControlError(OSError):
    """The message names the cause and the fix."""


class NotRunning(ControlError):
    def __init__(self, paths: Paths) -> None:
        super().__init__(f"Deskmate is not running in {paths.home}. Start it with `deskmate`.")


class ProcessInfo(TypedDict):
    name: str
    pid: int  # 0 unless it runs
    statename: str
    exitstatus: int
    start: int  # Unix seconds; 0 before the first


def _is_on(info: ProcessInfo) -> bool:
    """Whether the service is turned on. supervisord starts those before it first answers."""
    return info["start"] > 0 and (info["statename"], info["exitstatus"]) != ("EXITED", 0)


class Supervisor:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def processes(self) -> dict[str, ProcessInfo]:
        """Every process except those that the settings turned off."""
        return {info["name"]: info for info in self._call("getAllProcessInfo") if _is_on(info)}

    def answers(self) -> bool:
        try:
            self._call("getPID")
        except NotRunning:
            return False
        return True

    def settings(self) -> Settings:
        """The settings that the instance runs with, flags included and keys masked."""
        self._call("getPID")
        try:
            return Settings.model_validate_json((self._paths.run / SETTINGS_IN_USE).read_bytes())
        except (FileNotFoundError, ValueError):
            raise ControlError("Deskmate is still starting. Try again in a moment.") from None

    def restart(self, name: str) -> None:
        """Also turns a service on or off, because one that the settings turn off exits at once."""
        self._call("stopProcess", name, False, harmless=Faults.NOT_RUNNING)
        while self._call("getProcessInfo", name)["statename"] == "STOPPING":
            time.sleep(POLL_S)
        self._call("startProcess", name, False, harmless=Faults.ALREADY_STARTED)

    def shut_down(self) -> None:
        self._call("stopAllProcesses", False)  # in parallel; `shutdown` stops them one by one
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
                raise ControlError(f"supervisord refused: {fault.faultString}") from None

    def _proxy(self) -> Any:
        socket = (self._paths.run / CONTROL_SOCKET).resolve()
        transport = SupervisorTransport(serverurl=f"unix://{socket}")
        return ServerProxy("http://localhost", transport).supervisor
