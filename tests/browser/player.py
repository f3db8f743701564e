"""A player at the table: looks up the truth in the database, and taps like anyone else."""

import re

from playwright.sync_api import expect

from gameserver.game.models import Frame

expect.set_options(timeout=20_000)


class Seat:
    def __init__(self, page, user):
        self.page, self.user = page, user
        self.cells = page.locator(".game .cell")
        self.bank_button = page.locator(".bank")

    def sit(self, path="/play/"):
        """Open the game, and wait until the second frame is loaded behind the first."""
        seen = set()

        def is_second_image(request):
            if re.search(r"/frames/.*(image|jpg)", request.url):
                seen.add(request.url)
            return len(seen) == 2

        with self.page.expect_request_finished(is_second_image):
            self.page.goto(path)
        self.wait("playing")
        return self

    def wait(self, phase):
        self.page.locator(f".game[data-phase={phase}]").wait_for()

    @property
    def frames(self):
        return Frame.objects.filter(player=self.user.pk).order_by("pk")

    @property
    def answered(self):
        return list(self.frames.filter(answered_at__isnull=False))

    def frame_in_play(self):
        self.wait("playing")
        latest = self.frames.last()
        return self.frames.filter(
            answered_at=None, mode=latest.mode, attempt=latest.attempt_id, exam=latest.exam_id
        ).first()

    def marks(self):
        """The cells that are not left for the bank, as {place: answer}."""
        answers = self.cells.evaluate_all("cells => cells.map(cell => cell.dataset.answer)")
        return {place: answer for place, answer in enumerate(answers) if answer != "healthy"}

    def pixels(self):
        """Something that tells one frame from another."""
        return self.cells.locator("canvas").evaluate_all(
            "tiles => tiles.slice(0, 6).map(tile => tile.toDataURL()).join()"
        )

    def read(self, wrong=()):
        """Mark the frame in play rightly, but for the places in `wrong`."""
        slots = self.frame_in_play().slots
        places = [n for n, slot in enumerate(slots) if bool(slot.label) != (n in wrong)]
        self.cells.evaluate_all("(cells, places) => places.forEach(n => cells[n].click())", places)

    def bank(self):
        """Bank, and return the server's result."""
        with self.page.expect_response("**/answer/") as reply:
            self.bank_button.click()
        result = reply.value.json()
        expect(self.page.locator(".game")).not_to_have_attribute("data-phase", "banked")
        return result


def marks_of(frame):
    return {place: answer for place, answer in enumerate(frame.answers) if answer != "healthy"}
