"""An installed copy, far from the checkout, from its first start on.

The tests share one data folder, and each leaves the site stopped or running as it pleases.
"""

import re
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import venv

import pytest

from harness.services import is_alive, wait_for
from harness.sites import PROJECT, Site, loopback_session


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(folder, requirement):
    """Into a new environment that borrows this one's dependencies. Returns its `ringhunt`."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = [
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-cache-dir",
        "--quiet",
        "--no-compile",
    ]
    run(folder / "bin" / "python", "-m", "pip", "install", *offline, requirement, cwd=folder)
    return folder / "bin" / "ringhunt"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    """Built from what .dockerignore lets through, so that the Dockerfile's source is tried too."""
    folder = tmp_path_factory.mktemp("wheel")
    source = folder / "source"
    kept = re.findall(r"^!(.+)$", (PROJECT / ".dockerignore").read_text(), re.MULTILINE)
    source.mkdir()
    run("cp", "-R", *kept, source, cwd=PROJECT)
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    return install(folder / "venv", wheel)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory, program):
    """From a repository of the working tree, less what .gitignore keeps out."""
    folder = tmp_path_factory.mktemp("git")
    repository = folder / "ringhunt.git"
    run(program("git"), "init", "--quiet", "--bare", repository)
    git = ["git", f"--git-dir={repository}", f"--work-tree={PROJECT}"]
    author = ["-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=no"]
    run(*git, "add", "--all")
    run(*git, *author, "commit", "--quiet", "--message", "The working tree")
    return install(folder / "venv", f"git+{repository.as_uri()}")


@pytest.fixture(scope="module")
def site(tmp_path_factory, from_wheel):
    with Site(tmp_path_factory.mktemp("site"), PYTHONPATH="") as site:
        site.data.rmdir()
        site.program = [from_wheel]
        site.up()
        wait_for(lambda: "Ringhunt is at" in site.logs(), "the address")
        site.first_words = site.logs()
        yield site


@pytest.fixture
def running(site):
    if not site.processes["web"].is_running:
        site.up()
    return site


def as_admin(site):
    password = re.search(r"Admin password: (\S+)", site.first_words)[1]
    session = loopback_session()
    credentials = {"username": "admin", "password": password}
    token = session.post(f"{site.url}/api/v1/auth/token/", json=credentials).json()["token"]
    session.headers["Authorization"] = f"Bearer {token}"
    return session


def assert_has_pages_files_and_french(site):
    session = loopback_session()
    english = session.get(f"{site.url}/accounts/login/")
    french = session.get(f"{site.url}/accounts/login/", headers={"Accept-Language": "fr"})
    titles = [re.search(r"<h1.*?</h1>", page.text, re.DOTALL)[0] for page in (english, french)]
    assert titles[0] != titles[1]
    home, docs = session.get(site.url).text, session.get(f"{site.url}/api/docs/").text
    for page in (home, docs):
        linked = set(re.findall(r'"(/static/[^"]+)"', page))
        assert {session.get(site.url + path).status_code for path in linked} == {200}


def test_a_first_start_prints_the_address_and_a_password_that_opens_the_sample_clinic(running):
    assert f"Ringhunt is at {running.url}\n" in running.first_words
    assert "Traceback" not in running.first_words
    assert loopback_session().get(f"{running.url}/healthz").json() == {"status": "ok"}
    slides = as_admin(running).get(f"{running.url}/api/v1/slides/").json()["results"]
    phases = {slide["accession"]: slide["phase"] for slide in slides}
    assert phases == {"DRAWN-1": "finished", "DRAWN-2": "reading"}
    assert running.sql("SELECT DISTINCT is_drawn FROM cells_cell") == [(True,)]
    assert running.data.stat().st_mode & 0o077 == 0


def test_the_wheel_has_its_pages_static_files_and_french(running):
    assert_has_pages_files_and_french(running)


def test_a_stranger_s_host_name_is_refused_and_an_error_shows_no_source(running):
    response = loopback_session().get(running.url, headers={"Host": "elsewhere.example"})
    assert response.status_code == 400
    assert "Traceback" not in response.text


def test_a_busy_port_is_named_before_anything_is_prepared(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, Site(tmp_path) as site:
        port = busy.getsockname()[1]
        with pytest.raises(RuntimeError, match=f"^CommandError: Cannot listen .* port {port}"):
            site.manage("up", "--port", str(port))
    assert not (site.data / "ringhunt.sqlite3").exists()


def test_a_second_copy_on_the_same_data_folder_is_refused(running):
    with pytest.raises(RuntimeError, match="already running"):
        running.manage("up", "--port", "0")


def stop(site, number):
    """Signal the whole group, as a terminal and systemd do."""
    web = site.processes["web"]
    family, said_before = web.family(), len(site.logs())
    web.signal(number)
    assert web.wait() == 0
    wait_for(lambda: not any(map(is_alive, family)), "its children to end", seconds=15)
    assert site.logs()[said_before:] == "Stopped.\n"
    assert site.sql("SELECT error FROM jobs_failure") == []


def test_ctrl_c_stops_it_cleanly(running):
    stop(running, signal.SIGINT)


def test_a_second_start_from_git_on_another_host_keeps_the_site_and_stops_on_sigterm(
    site, from_git
):
    site.processes["web"].kill()
    site.processes["web"].log.unlink()
    shutil.rmtree(site.data / "static")
    thin_cells = "SELECT id FROM cells_cell WHERE question_id = 'thin' ORDER BY id"
    key, cells = (site.data / "secret-key").read_text(), site.sql(thin_cells)
    # Linux answers on all of 127/8, which shows --host at work without leaving the machine.
    host = "127.0.0.2" if sys.platform == "linux" else "localhost"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "program", [from_git])
        patch.setattr(site, "url", f"http://{host}:{site.port}")
        site.up("--host", host)
        assert f"Ringhunt is at {site.url}\n" in site.logs()
        assert "password" not in site.logs()
        assert as_admin(site).get(f"{site.url}/api/v1/slides/").json()["count"] == 2
        assert_has_pages_files_and_french(site)
    assert (site.data / "secret-key").read_text() == key
    assert site.sql(thin_cells) == cells
    stop(site, signal.SIGTERM)


def test_both_installs_hold_every_file_of_the_packages(from_wheel, from_git):
    def files(root):
        packages = ["fixtures", "frontend", "fusion", "gameserver", "vision"]
        paths = (path for name in packages for path in (root / name).rglob("*") if path.is_file())
        return {path.relative_to(root) for path in paths if path.suffix not in ("", ".pyc")}

    for command in (from_wheel, from_git):
        (packages,) = command.parents[1].glob("lib/*/site-packages")
        assert files(packages) == files(PROJECT)
