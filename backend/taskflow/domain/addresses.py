"""Which addresses an HTTP job may connect to."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from taskflow.domain.errors import InvalidInput

# Spelt out, since the standard library's `is_global` differs between patch releases.
_NOT_PUBLIC = [
    ip_network(network)
    for network in (
        "0.0.0.0/8",  # Linux takes 0.0.0.0 for loopback.
        "10.0.0.0/8",
        "100.64.0.0/10",  # Carrier-grade NAT, and overlay networks.
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent.
        "169.254.0.0/16",  # Link-local, where clouds serve credentials.
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",  # Multicast, reserved and broadcast.
        "2001::/23",  # Protocol assignments, among them Teredo tunnels.
        "2001:db8::/32",
        "3fff::/20",
    )
]
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_HOST_NAME = re.compile(r"([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*")


class AddressRules:
    """Public addresses, and whatever else is allowed by host name, address or network."""

    def __init__(self, allow: Iterable[str]) -> None:
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in allow:
            name = _plain(entry)
            if _HOST_NAME.fullmatch(name):
                self._hosts.add(name)
            else:
                self._networks.append(_network(name))

    def permit(self, host: str, address: str) -> bool:
        """`host` is as the URL has it, and `address` is where a connection would go."""
        ip = ip_address(address)
        if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
            ip = ip.ipv4_mapped
        return (
            _is_public(ip)
            or _plain(host) in self._hosts
            or any(ip in network for network in self._networks)
        )


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address):
        # A gateway passes these on to the IPv4 address that they hold.
        if ip in _NAT64:
            return _is_public(IPv4Address(ip.packed[-4:]))
        if ip.sixtofour:
            return _is_public(ip.sixtofour)
        if ip not in _GLOBAL_UNICAST:
            return False
    return not any(ip in network for network in _NOT_PUBLIC)


def _plain(host: str) -> str:
    return host.strip().lower().removesuffix(".")


def _network(entry: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        raise InvalidInput(
            "TASKFLOW_HTTP_ALLOW",
            f"{entry[:100]!r} is not a host name, an address or a network such as 10.0.0.0/8",
        ) from None
