"""A site behind nginx, set up with the very lines that docs/operators.md gives."""

import re

import pytest

from harness.services import Process, free_port, is_listening, make_certificate, wait_for
from harness.sites import PROJECT, Site, loopback_session

SIGN_UPS = 3
SURROUNDINGS = """
user USER;
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  DOCUMENTED
}
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, program):
    nginx = program("nginx")
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    make_certificate(folder)
    variables = {
        "RINGHUNT_URL": f"https://localhost:{port}",
        "SIGN_UP_RATE": f"{SIGN_UPS}/hour",
        "DJANGO_ALLOW_ASYNC_UNSAFE": "",  # The browser tests set it, for the whole process.
    }
    with Site(folder, **variables) as site:
        manual = (PROJECT / "docs" / "operators.md").read_text()
        server = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        server = server.replace("listen 443", f"listen 127.0.0.1:{port}")
        server = server.replace(":8000", f":{site.port}").replace("/etc/ssl/ringhunt", str(folder))
        around = SURROUNDINGS.replace("USER", f"{folder.owner()} {folder.group()}")
        (folder / "nginx.conf").write_text(around.replace("DOCUMENTED", server))
        command = [nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        site.processes["proxy"] = Process(command, folder / "proxy.log")
        site.call("harness.fault_checks.add_small_library")
        site.up()
        site.processes["proxy"].require_running()
        wait_for(lambda: is_listening(port), "nginx")
        yield site


@pytest.fixture
def browser(site):
    session = loopback_session()
    session.verify, session.address = str(site.folder / "cert.pem"), site.env["RINGHUNT_URL"]
    return session


def test_the_deployment_checks_find_nothing(site):
    said = site.call("tests.operations.inside.command", "check", "--deploy", "--fail-level=DEBUG")
    assert said == "System check identified no issues (0 silenced).\n"


def test_pages_insist_on_tls_and_forbid_inline_and_foreign_code(browser):
    headers = browser.get(browser.address).headers
    assert "max-age=31536000" in headers["Strict-Transport-Security"]
    policy = dict(part.split(maxsplit=1) for part in headers["Content-Security-Policy"].split(";"))
    assert policy["default-src"] == "'self'"
    assert policy["frame-ancestors"] == policy["object-src"] == policy["base-uri"] == "'none'"
    assert not re.search(r"unsafe|\*|http", headers["Content-Security-Policy"])


def test_plain_http_is_sent_to_the_public_address_except_for_health_checks(site, browser):
    response = browser.get(f"{site.url}/accounts/login/", allow_redirects=False)
    assert response.headers["Location"] == f"{browser.address}/accounts/login/"
    assert browser.get(f"{site.url}/readyz", allow_redirects=False).status_code == 200


def test_an_admin_signs_in_with_secure_cookies_and_a_foreign_form_is_refused(site, browser):
    page = f"{browser.address}/accounts/login/"
    form = {
        "csrfmiddlewaretoken": re.search(r'token" value="(\w+)"', browser.get(page).text)[1],
        "username": "admin",
        "password": re.search(r"Admin password: (\S+)", site.logs())[1],
    }

    def sign_in(origin):
        return browser.post(page, form, headers={"Origin": origin}, allow_redirects=False)

    assert sign_in("https://elsewhere.example").status_code == 403
    assert sign_in(browser.address).status_code == 302
    assert {c.name: c.secure for c in browser.cookies} == {"csrftoken": True, "sessionid": True}


def test_a_large_upload_passes_the_proxy(site, browser):
    (token,) = site.call("harness.seeding.add_people", 0)["clinician"]
    response = browser.post(
        f"{browser.address}/api/v1/slides/",
        {"accession": "A-1"},
        files={"files": ("Thumbs.db", bytes(5_000_000))},
        headers={"Authorization": f"Bearer {token}"},
    )
    assert response.status_code == 201


def test_the_rate_limit_goes_by_the_address_that_the_proxy_saw(site, browser):
    def sign_up(url, **headers):
        return browser.post(f"{url}/api/v1/auth/register/", json={}, headers=headers).status_code

    claims = [{"X-Forwarded-For": f"198.51.100.{n}"} for n in range(SIGN_UPS + 1)]
    assert [sign_up(browser.address, **claim) for claim in claims] == [400] * SIGN_UPS + [429]
    # As the proxy would pass on a request from another network.
    assert sign_up(site.url, **claims[0], **{"X-Forwarded-Proto": "https"}) == 400
