"""For the tests that run against real servers and workers: see the `site` fixture."""

import random
import zipfile

PASSWORD = "a long walk to the laboratory"


def crops(archive, folder, count):
    with zipfile.ZipFile(archive) as files:
        names = sorted(name for name in files.namelist() if f"/{folder}/C" in name)
        return [(name, files.read(name)) for name in random.Random(0).sample(names, count)]


def submit(page, **fields):
    for name, value in fields.items():
        page.fill(f"main #id_{name}", value)
    with page.expect_navigation():
        page.press(f"main #id_{name}", "Enter")
