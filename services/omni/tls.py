"""Decides which of the gateway's certificates are trusted."""

import ssl
from base64 import b64encode
from pathlib import Path

import httpx

from services.runtime.service import Unavailable

WRONG_NAME = (62, 64)  # OpenSSL's X509_V_ERR_HOSTNAME_MISMATCH and _IP_ADDRESS_MISMATCH


def trusting(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()
    except OSError as error:
        raise Unavailable(
            f"{ca_file} cannot be read: {error.strerror}. Set omni_ca_file to a PEM certificate."
        ) from None


def pinning(ca_file: Path) -> ssl.SSLContext:
    """A context for the gateway's self-signed certificate, which names no host.

    Instead of the host name, it checks that the certificate itself is in the file. A certificate
    that was only signed by one in the file could belong to any other server.
    """
    context = trusting(ca_file)
    pinned = b"".join(ca_file.read_bytes().split())

    class Pinned(ssl.SSLObject):
        def do_handshake(self) -> None:
            super().do_handshake()
            shown = b"-----%b-----" % b64encode(self.getpeercert(binary_form=True) or b"")
            if shown not in pinned or "subjectAltName" in (self.getpeercert() or {}):
                raise ssl.SSLCertVerificationError

    context.check_hostname = False
    context.sslobject_class = Pinned
    return context
