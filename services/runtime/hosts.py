"""Whether a server is on this machine, and how to show it a key."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import SecretStr


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def bearer(key: SecretStr | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key.get_secret_value().strip()}"} if key else {}
