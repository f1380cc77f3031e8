"""The certificate that a gateway makes for itself names no host."""

import pytest

from services.omni import gateway as client
from services.omni.protocol import GatewayError
from tests.omni.gateway import Gateway


async def call(url, ca_file):
    async with client.Gateway(url, "audio", ca_file).call():
        pass


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_it_is_trusted_if_it_is_itself_in_the_file(certify, host):
    (tls, own), (_, other) = certify("minicpm-o-demo", address=None), certify("other")
    own.write_bytes((other.read_bytes() + own.read_bytes()).replace(b"\n", b"\r\n"))
    async with Gateway().running(tls) as gateway:
        await call(gateway.url.replace("127.0.0.1", host), own)
    assert len(gateway.paths) == 1


@pytest.mark.parametrize(
    "flaw",
    [
        {"address": None, "signer": "trusted"},
        {"address": "127.0.0.2", "signer": "trusted"},
        {"address": None},
        {"address": None, "days_left": -1},
    ],
    ids=["only signed", "signed for another host", "a stranger's", "expired"],
)
async def test_no_other_certificate_gains_by_that(certify, flaw):
    _, ca_file = certify("trusted", address=None)
    tls, own = certify("shown", **flaw)
    async with Gateway().running(tls) as gateway:
        with pytest.raises(GatewayError, match="certificate is not trusted"):
            await call(gateway.url, own if "days_left" in flaw else ca_file)
    assert gateway.paths == []
