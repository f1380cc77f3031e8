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
    """`certify(name)` gives a server's TLS context, and the file by which to trust it.

    With no address it is as the gateway makes its own: an authority that names no host.
    """
    keys = {}

    def make(name, address="127.0.0.1", days_left=1, signer=None):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        keys[name], signer = key, signer or name
        subject, issuer = (x509.Name.from_rfc4514_string(f"CN={it}") for it in (name, signer))
        validity = (now - timedelta(days=9), now + timedelta(days=days_left))
        builder = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, *validity)
        if address:
            extension = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        else:
            extension = x509.BasicConstraints(ca=True, path_length=None)
        builder = builder.add_extension(extension, critical=not address)
        certificate = builder.sign(keys[signer], hashes.SHA256())
        public, private = tmp_path / f"{name}.pem", tmp_path / f"{name}.key"
        public.write_bytes(certificate.public_bytes(Encoding.PEM))
        private.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(public, private)
        return context, public

    return make


@pytest.fixture
async def gateway(slow, certify):
    tls, ca_file = certify("gateway")
    async with Gateway().running(tls) as gateway:
        gateway.ca_file = ca_file
        yield gateway
