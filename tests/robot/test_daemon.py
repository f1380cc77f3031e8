import httpx
import pytest

from services.robot.daemon import Daemon


@pytest.mark.parametrize(
    "failure", [httpx.Response(500), httpx.Response(200, text="<html>"), httpx.ReadTimeout("")]
)
async def test_a_failed_request_for_the_direction_is_only_no_reading(failure):
    answers = [failure, httpx.Response(200, json={"angle": 0, "speech_detected": True})]

    def answer(_request):
        if isinstance(it := answers.pop(0), Exception):
            raise it
        return it

    transport = httpx.MockTransport(answer)
    async with httpx.AsyncClient(base_url="http://127.0.0.1", transport=transport) as http:
        daemon = Daemon(None, http)
        assert [await daemon.direction_of_speech() for _ in range(2)] == [None, 90]
