import pytest

from taskflow.domain.addresses import AddressRules
from taskflow.domain.errors import InvalidInput

NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 100.100.100.200 127.0.0.1 127.255.255.254 168.63.129.16
    169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1
    240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe
    ::ffff:0:a00:1 64:ff9b::10.0.0.1 64:ff9b:1::808:808 2002:7f00:1:: 2001:0:808:808::1
    2001:db8::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1
"""
PUBLIC = """
    8.8.8.8 100.128.0.1 172.15.255.255 172.32.0.1 223.255.255.255 2606:4700::1111
    2001:4860::8888 ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2002:808:808::1
"""


def test_only_public_addresses_are_permitted_by_default():
    rules = AddressRules([])
    permitted = [ip for ip in (NOT_PUBLIC + PUBLIC).split() if rules.permit("example.com", ip)]
    assert permitted == PUBLIC.split()


@pytest.mark.parametrize(
    ("entry", "host", "address", "permitted"),
    [
        ("10.0.0.0/8", "any", "10.9.9.9", True),
        ("10.0.0.7/24", "any", "10.0.0.9", True),
        ("10.0.0.0/8", "any", "::ffff:10.9.9.9", True),
        ("10.0.0.0/8", "any", "64:ff9b::10.9.9.9", False),
        ("10.0.0.0/8", "any", "192.168.0.1", False),
        (" 10.0.0.1 ", "any", "10.0.0.1", True),
        ("10.0.0.1", "any", "10.0.0.2", False),
        ("[::1]", "any", "::1", True),
        ("fd00::/8", "any", "fd12::1", True),
        ("Billing.internal", "billing.internal.", "10.0.0.1", True),
        ("billing.internal", "evil.billing.internal", "10.0.0.1", False),
        ("my_service", "my_service", "172.17.0.2", True),
    ],
)
def test_hosts_and_networks_can_be_allowed(entry, host, address, permitted):
    assert AddressRules([entry]).permit(host, address) is permitted


@pytest.mark.parametrize("entry", ["10.0.0.0/33", "10.0.0", "http://host", "host:8080", "*", ""])
def test_an_entry_that_could_match_nothing_is_refused(entry):
    with pytest.raises(InvalidInput, match="TASKFLOW_HTTP_ALLOW"):
        AddressRules([entry])
