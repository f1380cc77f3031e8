"""The page on this machine's network address: only if `page_address` is set, and only over TLS."""

import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import segno
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from services.runtime.files import write_private
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.storage.page_key import PageKey

OWN_CERTIFICATE = "page.pem"
LIFETIME = timedelta(days=397)  # the longest that every browser accepts
RENEWED_WITHIN = timedelta(days=30)


class NetworkAccess:
    """Raises `Unavailable` if the address or the certificate cannot be used."""

    def __init__(self, host: str, settings: Settings, key: PageKey) -> None:
        self.name = f"[{host}]" if ":" in host else host.lower()  # as written in a URL
        self.address = f"https://{self.name}:{key.port}/"
        self.listener = _listen(host, key.port)
        try:
            file = settings.page_certificate or own_certificate(host, settings.paths.state)
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            # Given no password at all, OpenSSL would ask for one on the terminal.
            self.tls.load_cert_chain(file, settings.page_private_key, password="")
            fingerprint = _certificate(file).fingerprint(hashes.SHA256())
        except (OSError, ValueError) as error:
            self.listener.close()
            raise Unavailable(
                f"The page's certificate cannot be used: {error}. Set `page_certificate` and "
                "`page_private_key` to PEM files with no password, or unset both."
            ) from error
        self.panel = {
            "address": self.address,
            "code": segno.make_qr(key.link(self.address)).svg_data_uri(scale=4, light="white"),
            "fingerprint": fingerprint.hex(" ").upper(),
            "stun_url": settings.stun_url,
        }


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        address = socket.getaddrinfo(host, port, family)[0][4]
        if ip_address(address[0]).is_unspecified:
            raise ValueError("a phone needs the one address that it is to call")
        return socket.create_server(address, family=family)
    except (OSError, ValueError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise Unavailable(
            f"The page cannot be served at {host}: {cause}. Set `page_address` to this machine's "
            "address on your network, such as 192.168.1.20."
        ) from error


def _certificate(file: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(file.read_bytes())


def own_certificate(host: str, folder: Path) -> Path:
    """Returns a self-signed certificate and key, reused while valid to spare phones a warning."""
    file, now = folder / OWN_CERTIFICATE, datetime.now(UTC)
    try:
        name: x509.GeneralName = x509.IPAddress(ip_address(host))
    except ValueError:
        name = x509.DNSName(host)
    try:
        saved = _certificate(file)
        names = saved.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if name in names and saved.not_valid_after_utc > now + RENEWED_WITHIN:
            return file
    except (FileNotFoundError, ValueError, x509.ExtensionNotFound):
        pass
    write_private(file, _self_signed(name, now).decode())
    return file


def _self_signed(name: x509.GeneralName, now: datetime) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    owner = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Deskmate")])
    begins = now - timedelta(days=1)  # the phone's clock may be behind
    certificate = (
        x509.CertificateBuilder(
            owner, owner, key.public_key(), x509.random_serial_number(), begins, begins + LIFETIME
        )
        .add_extension(x509.SubjectAlternativeName([name]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + secret
