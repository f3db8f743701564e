"""Variables and addresses, as operators mistype them."""

import re
import runpy
import socket
from types import SimpleNamespace

import psutil
import pytest
from django.http.request import validate_host

from gameserver.operations import serving
from harness.services import free_port
from harness.sites import PROJECT, Site, compose_services


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [
        ("RINGHUNT_URL", "ringhunt.example.org", "RINGHUNT_URL must be an address"),
        ("RINGHUNT_URL", "https://example.org/ringhunt", "RINGHUNT_URL must have no path"),
        ("DATABASE_URL", "mysql://127.0.0.1/ringhunt", "DATABASE_URL must be an address"),
        ("DATABASE_URL", "postgres://me:a/b@127.0.0.1/ringhunt", "write / as %2F"),
        ("EMAIL_URL", "smtp+tls://me:1/b@127.0.0.1:587", "write / as %2F"),
        ("EMAIL_URL", "127.0.0.1:587", "EMAIL_URL must be an address"),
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


def settings_with(monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return runpy.run_path(PROJECT / "gameserver" / "settings.py")


@pytest.mark.parametrize(
    ("listen", "url", "links", "answers", "refuses"),
    [
        ("0.0.0.0:8000", "", "", "192.0.2.7", None),
        ("8080", "", "", "bench.local", None),
        ("192.0.2.7:80", "", "http://192.0.2.7:80", "192.0.2.7", "bench.local"),
        ("127.0.0.1:9000", "", "http://127.0.0.1:9000", "localhost", "192.0.2.7"),
        ("0.0.0.0:80", "http://bench.local", "http://bench.local", "bench.local", "192.0.2.7"),
    ],
)
def test_a_site_answers_where_compose_publishes_it(
    monkeypatch, listen, url, links, answers, refuses
):
    read = settings_with(monkeypatch, RINGHUNT_LISTEN=listen, RINGHUNT_URL=url)
    assert read["SITE_URL"] == links
    assert validate_host(answers, read["ALLOWED_HOSTS"])
    assert not (refuses and validate_host(refuses, read["ALLOWED_HOSTS"]))


@pytest.mark.parametrize("scheme", ["smtp", "smtps", "smtp+tls", "smtp+ssl"])
def test_mail_to_port_465_starts_with_tls_however_the_address_begins(monkeypatch, scheme):
    read = settings_with(monkeypatch, EMAIL_URL=f"{scheme}://me:secret@127.0.0.1:465")
    assert (read["EMAIL_USE_SSL"], read["EMAIL_USE_TLS"]) == (True, False)
