"""Deskmate as a Reachy Mini app. The daemon runs this module, and stops it with SIGINT."""

import os
import subprocess
import sys
import sysconfig
import threading
from contextlib import suppress
from pathlib import Path

from reachy_mini import ReachyMini, ReachyMiniApp

from services.runtime.settings import SettingsError
from services.runtime.settings_loader import load_settings

DAEMON_HOST = "127.0.0.1"  # an app runs beside its daemon; the SDK's default is any robot nearby
_POLL_S = 0.2


class DeskmateApp(ReachyMiniApp):  # type: ignore[misc]
    request_media_backend = "local"

    def run(self, reachy_mini: ReachyMini, stop_event: threading.Event) -> None:
        """Runs `deskmate` with the robot's motors, audio and camera, unless the settings differ."""
        reachy_mini.media.close()  # the services open their own
        reachy_mini.client.disconnect()
        url = f"http://{DAEMON_HOST}:{reachy_mini.port}"
        defaults = {"robot_url": url, "device": "robot", "camera": "robot"}
        unset = defaults.keys() - load_settings().model_fields_set
        with subprocess.Popen(
            [Path(sysconfig.get_path("scripts"), "deskmate")],
            env=os.environ | {f"DESKMATE_{name.upper()}": defaults[name] for name in unset},
            stdin=subprocess.DEVNULL,
        ) as deskmate:
            with suppress(KeyboardInterrupt):
                while deskmate.poll() is None and not stop_event.wait(_POLL_S):
                    pass
            deskmate.terminate()
        sys.exit(deskmate.returncode)


if __name__ == "__main__":
    try:
        DeskmateApp().wrapped_run(host=DAEMON_HOST)
    except (SettingsError, ConnectionError) as error:
        sys.exit(f"deskmate: {error}")
