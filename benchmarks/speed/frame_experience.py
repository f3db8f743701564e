"""What a frame costs a phone on a slow network: bytes, first load, and banking to the next frame.

Chromium plays real cells against `manage.py up`, with its network throttled.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import CDPSession, Page, Request, sync_playwright

from benchmarks.report import Figure, print_figures
from harness.data import LIBRARY
from harness.sites import Site

PHONE_WIDTH, PHONE_HEIGHT = 390, 844
BITS_PER_SECOND = 400_000
LATENCY_MS = 300
# Over twice the pace of the 2012 paper's players, who took about 9 s for 24 cells.
SECONDS_PER_FRAME = 4.0
LAST_LOOK_MS = 500  # Of those, between the last injection and banking.

SIGN_IN_A_QUALIFIED_PLAYER = """
from django.test import Client
from django.utils import timezone
from gameserver.accounts.models import User
from gameserver.game.models import Skill
from gameserver.game.players import player_of

user = User.objects.create_user("benchmark")
Skill.objects.create(player=player_of(user), qualified_at=timezone.now())
client = Client()
client.force_login(user, "gameserver.accounts.sessions.Backend")
print(client.cookies["sessionid"].value)
"""

# A task queued from an animation frame runs once that frame has been rendered.
TIME_THE_BANK = """async () => {
    const bank = document.querySelector(".bank");
    const game = bank.closest(".game");
    const before = game.querySelector(".cell");
    const start = performance.now();
    bank.click();
    do await new Promise(requestAnimationFrame);
    while (game.dataset.phase !== "playing" || game.querySelector(".cell") === before);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
}"""


def infected_places(site: Site, number: int) -> list[int]:
    """In the player's frame of that number. Blind play would be sent back to practice."""
    layouts = site.sql(
        "SELECT layout FROM game_frame JOIN accounts_user ON accounts_user.id = player_id"
        " WHERE username = 'benchmark' ORDER BY game_frame.id"
    )
    slots = json.loads(layouts[number][0])
    return [place for place, (_cell, _part, infected, _turn) in enumerate(slots) if infected]


def throttle(page: Page) -> None:
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send(
        "Network.emulateNetworkConditions",
        {
            "offline": False,
            "latency": LATENCY_MS,
            "downloadThroughput": BITS_PER_SECOND / 8,
            "uploadThroughput": BITS_PER_SECOND / 8,
        },
    )


def busy_ms(meter: CDPSession) -> float:
    """The CPU time of the page's main thread so far, which other programs hardly affect."""
    metrics = meter.send("Performance.getMetrics")["metrics"]
    return 1000 * float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))


def take_kilobytes(requests: list[Request]) -> float:
    """Everything sent and received, headers included, since the list was last emptied."""
    sizes = [request.sizes() for request in requests]
    requests.clear()
    sent = sum(size["requestHeadersSize"] + size["requestBodySize"] for size in sizes)
    received = sum(size["responseHeadersSize"] + size["responseBodySize"] for size in sizes)
    return (sent + received) / 1000


def measure(page: Page, site: Site, frames: int) -> list[Figure]:
    finished: list[Request] = []
    page.context.on("requestfinished", lambda request: finished.append(request))
    throttle(page)

    start = time.perf_counter()
    page.goto(f"{site.url}/play/", wait_until="commit")
    page.locator(".game[data-phase=playing]").wait_for()
    first_playable = time.perf_counter() - start
    page.wait_for_timeout(SECONDS_PER_FRAME * 1000)
    first_load = take_kilobytes(finished)

    meter = page.context.new_cdp_session(page)
    meter.send("Performance.enable", {"timeDomain": "threadTicks"})
    waits, work, costs = [], [], []
    for number in range(frames):
        for place in infected_places(site, number):
            page.locator(".game .cell").nth(place).dispatch_event("click")
        page.wait_for_timeout(LAST_LOOK_MS)
        before = busy_ms(meter)
        waits.append(page.evaluate(TIME_THE_BANK))
        work.append(busy_ms(meter) - before)
        page.wait_for_timeout(SECONDS_PER_FRAME * 1000 - LAST_LOOK_MS)
        costs.append(take_kilobytes(finished))

    return [
        Figure(
            "First load, two frames included", f"{first_load:.0f} KB", "300 KB", first_load <= 300
        ),
        Figure("First load, until playable", f"{first_playable:.1f} s"),
        Figure("A frame, median", f"{statistics.median(costs):.0f} KB"),
        Figure("A frame, largest", f"{max(costs):.0f} KB", "100 KB", max(costs) <= 100),
        Figure("The page's CPU time over a bank, median", f"{statistics.median(work):.0f} ms"),
        Figure("Bank to next playable frame, median", f"{statistics.median(waits):.0f} ms"),
        Figure(
            "Bank to next playable frame, slowest",
            f"{max(waits):.0f} ms",
            "100 ms",
            max(waits) < 100,
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=15)
    parser.add_argument("--library", type=Path, default=LIBRARY)
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder)) as site,
        sync_playwright() as playwright,
    ):
        site.up("--library", options.library.resolve())
        session = site.manage("shell", "-v", "0", "-c", SIGN_IN_A_QUALIFIED_PLAYER).strip()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        phone = browser.new_context(
            viewport={"width": PHONE_WIDTH, "height": PHONE_HEIGHT}, has_touch=True, is_mobile=True
        )
        phone.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
        figures = measure(phone.new_page(), site, options.frames)
    network = f"{BITS_PER_SECOND // 1000} kbit/s, {LATENCY_MS} ms of latency"
    print_figures(f"Playing at {network}, {SECONDS_PER_FRAME:.0f} s a frame", figures)


if __name__ == "__main__":
    main()
