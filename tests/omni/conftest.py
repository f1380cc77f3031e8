import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.omni.gateway import Gateway


@pytest.fixture
def certify(tmp_path):
    """`certify(name)` gives a server's TLS context, and the file by which to trust it."""

    def make(name, address="127.0.0.1", days_left=1):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        subject = x509.Name.from_rfc4514_string(f"CN={name}")
        validity = (now - timedelta(days=9), now + timedelta(days=days_left))
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *validity)
        certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
        public, private = tmp_path / f"{name}.pem", tmp_path / f"{name}.key"
        public.write_bytes(certificate.public_bytes(Encoding.PEM))
        private.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(public, private)
        return context, public

    return make


@pytest.fixture
async def gateway(certify):
    tls, ca_file = certify("gateway")
    async with Gateway().running(tls) as gateway:
        gateway.ca_file = ca_file
        yield gateway
