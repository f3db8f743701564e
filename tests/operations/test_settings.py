"""Variables and addresses, as operators mistype them."""

import re
import socket
from types import SimpleNamespace

import psutil
import pytest

from benchmarks.services import free_port
from benchmarks.sites import PROJECT, Site, compose_services
from gameserver.operations import serving


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [
        ("RINGHUNT_URL", "ringhunt.example.org", "RINGHUNT_URL must be an address"),
        ("RINGHUNT_URL", "https://example.org/ringhunt", "RINGHUNT_URL must have no path"),
        ("DATABASE_URL", "mysql://127.0.0.1/ringhunt", "DATABASE_URL must be an address"),
        ("S3_URL", "http://127.0.0.1/", "S3_URL must end with the bucket's name"),
        ("SIGN_UP_RATE", "many", "SIGN_UP_RATE must be a rate"),
        ("LOG_LEVEL", "loud", "LOG_LEVEL must be one of"),
        ("TIME_ZONE", "Africa/Atlantis", "Africa/Atlantis"),
        ("RINGHUNT_DATA", "/dev/null/data", "Cannot use /dev/null/data"),
    ],
)
def test_a_wrong_variable_is_named_in_one_line(tmp_path, variable, value, named):
    with pytest.raises(RuntimeError, match=named) as refusal:
        Site(tmp_path, **{variable: value}).manage("check")
    assert len(str(refusal.value).splitlines()) == 1


def test_a_database_that_is_down_is_named_without_a_traceback_or_its_password(tmp_path):
    site = Site(tmp_path, DATABASE_URL=f"postgres://me:hunter2@127.0.0.1:{free_port()}/ringhunt")
    with pytest.raises(RuntimeError, match=r"^Data folder.*\nThe database cannot be") as refusal:
        site.manage("up", "--port", "0")
    assert "hunter2" not in str(refusal.value)


def test_every_variable_is_in_the_manual_and_reaches_the_containers():
    source = (PROJECT / "gameserver" / "settings.py").read_text()
    read = set(re.findall(r'_(?:variable|address|rate)\("(\w+)"', source))
    manual = (PROJECT / "docs" / "operators.md").read_text()
    assert {name for name in read if f"| `{name}` |" not in manual} == set()
    assert read - set(compose_services()["web"]["environment"]) == {"RINGHUNT_DATA"}


def test_open_to_the_network_it_gives_the_address_that_a_phone_needs_first(monkeypatch):
    def interface(address, family=socket.AF_INET):
        return [SimpleNamespace(address=address, family=family)]

    interfaces = {
        "lo": interface("127.0.0.1") + interface("::1", socket.AF_INET6),
        "wlan": interface("192.168.1.20"),
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: interfaces)
    assert serving.addresses("0.0.0.0", 80) == ["http://192.168.1.20:80", "http://127.0.0.1:80"]
    assert serving.addresses("::1", 80) == ["http://[::1]:80"]
    assert [serving.allowed_host(host) for host in ("0.0.0.0", "::1")] == ["*", "[::1]"]
