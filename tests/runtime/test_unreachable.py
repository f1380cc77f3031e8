import socket

import pytest

from services.omni.gateway import Gateway
from services.omni.protocol import GatewayError
from services.robot.daemon import check_running
from services.runtime.service import Unavailable


async def test_a_closed_port_is_reported_in_plain_words():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
    with pytest.raises(Unavailable, match=r"reached \(nothing is listening there\)"):
        check_running(f"http://{address}")
    with pytest.raises(GatewayError, match=r"\(nothing is listening there\)"):
        async with Gateway(f"ws://{address}", "audio", None).call():
            pass
