from gameserver.cells.models import Cell, Pool
from gameserver.game.models import Vote
from gameserver.reports.models import Webhook
from tests.factories import make_clinician, make_player, play
from tests.reports.lab import cells_of


def route(lab):
    return f"/api/v1/clinics/{lab.clinic.pk}/settings/"


def controls():
    return dict(Cell.objects.filter(pool=Pool.CONTROL).values_list("pk", "reference"))


def test_reviewed_cells_are_controls_only_with_consent_and_a_signature(lab):
    signed, unsigned = lab.signed(2, 3), lab.slide(1, 1)
    lab.review(unsigned)
    assert not controls()

    lab.owner.patch(route(lab), {"shares_cells": True})
    assert controls() == signed.truth

    changed = cells_of(signed, infected=True)[0]
    lab.review(signed, {changed: False})
    assert controls().keys() == signed.truth.keys() - {changed}

    lab.colleague.patch(route(lab), {"shares_cells": False})
    assert not controls()


def test_a_choice_of_readers_holds_at_once_for_slides_being_read(lab, library):
    slide = lab.slide(1, 5)

    def votes_of(user):
        play(user)
        return Vote.objects.filter(cell__in=slide.truth, player=user.pk).count()

    lab.owner.patch(route(lab), {"audience": "staff"})
    assert votes_of(make_player(is_expert=True)) == 0
    assert votes_of(make_player(role="clinician", clinic=lab.clinic)) == 6

    slide = lab.slide(1, 5)
    lab.owner.patch(route(lab), {"audience": "experts"})
    assert votes_of(make_player()) == 0
    assert votes_of(make_player(is_expert=True)) == 6


def test_the_page_saves_readers_consent_and_mail(lab):
    page = f"/clinics/{lab.clinic.pk}/"
    sent = {"audience": "experts", "shares_cells": "on", "mailed": [lab.user.pk]}

    assert lab.outsider.post(page, sent, format="multipart").status_code == 404
    assert "are saved" in lab.colleague.post(page, sent, format="multipart", follow=True).text

    saved = lab.owner.get(route(lab)).json()
    assert (saved["audience"], saved["shares_cells"]) == ("experts", True)
    assert saved["mailed"] == [lab.user.pk]


def test_a_clinician_can_neither_mail_a_stranger_nor_set_a_webhook(lab):
    sent = {"audience": "staff", "mailed": [make_clinician().pk]}
    assert list(lab.owner.patch(route(lab), sent).json()) == ["mailed"]

    answer = lab.owner.patch(route(lab), {"webhook": "http://hook.example/"})

    assert answer.json()["audience"] == "crowd"
    assert not Webhook.objects.exists()
