import pytest

from services.audio.devices.file import FileDevice
from services.audio.devices.selection import open_device
from services.cli.harness.replay import _without_devices
from services.cli.instance import throwaway_home
from services.runtime.settings import Settings


@pytest.mark.parametrize("device", ["sound-card", "browser", "robot"])
def test_a_replay_opens_no_real_device(device):
    user = Settings(device=device, robot_url="http://127.0.0.1:9")
    with throwaway_home(user) as settings:
        opened = open_device(_without_devices(settings, user), print)
        opened.close()
    assert isinstance(opened, FileDevice)
