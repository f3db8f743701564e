import pytest

from gameserver.accounts import invitations
from gameserver.accounts.models import Duty, Invitation, User
from gameserver.refusal import Refused
from gameserver.reports import staff
from tests.factories import client_for, make_clinician, make_user
from tests.reports.lab import POSITIVE, api


def send(client, address, **fields):
    return client.post(address, fields, format="multipart")


def test_a_microscopist_reads_but_neither_signs_nor_erases_a_report_nor_changes_settings(lab):
    client, slide = client_for(make_clinician(lab.clinic, duty=Duty.MICROSCOPIST)), lab.glass()
    assert client.post(api(slide, "tallies/"), {"film": "thick"} | POSITIVE).status_code == 201
    assert "Sign as" not in client.get(f"/slides/{slide.pk}/sign/").text

    assert client.post(api(slide, "reports/"), {"outcome": "detected"}).status_code == 403
    assert send(client, f"/slides/{slide.pk}/sign/", outcome="detected").status_code == 403
    settings = f"/clinics/{lab.clinic.pk}/"
    assert client.patch(f"/api/v1{settings}settings/", {"audience": "staff"}).status_code == 403
    assert send(client, settings, audience="staff").status_code == 403
    assert not slide.reports.exists()
    lab.sign(slide)
    assert client.delete(api(slide)).status_code == 403
    assert client.delete(api(lab.glass())).status_code == 204


def test_a_head_invites_promotes_and_removes_in_their_own_clinic_only(lab):
    head, page = (
        client_for(make_clinician(lab.clinic, duty=Duty.HEAD)),
        f"/clinics/{lab.clinic.pk}/",
    )
    send(head, f"{page}staff/", email="new@lab.example", duty="microscopist")
    joined = invitations.accept_invitation(Invitation.objects.get(), make_user())
    assert not User.objects.get(pk=joined.pk).may_sign

    send(head, f"{page}staff/{joined.pk}/", duty="signer")
    assert User.objects.get(pk=joined.pk).may_sign
    stranger = client_for(make_clinician(duty=Duty.HEAD))
    assert send(stranger, f"{page}staff/{joined.pk}/", remove="yes").status_code == 404
    send(head, f"{page}staff/{joined.pk}/", remove="yes")
    assert User.objects.get(pk=joined.pk).clinic is None


def test_only_a_head_renames_the_clinic(lab):
    page, head = f"/clinics/{lab.clinic.pk}/", make_clinician(lab.clinic, duty=Duty.HEAD)
    for client, name in ((client_for(head), "Hill Post"), (lab.owner, "Other")):
        assert send(client, page, audience="crowd", name=name).status_code == 302
    lab.clinic.refresh_from_db()
    assert lab.clinic.name == "Hill Post"


def test_a_clinic_keeps_its_last_head_and_a_removed_one_has_no_way_back(lab):
    first, second = (make_clinician(lab.clinic, duty=Duty.HEAD) for _ in range(2))
    invitations.invite(second, lab.clinic, "own@lab.example", Duty.HEAD)
    theirs = invitations.invite(first, lab.clinic, "new@lab.example")
    assert theirs not in invitations.visible_invitations(second)

    staff.remove_clinician(first, second)

    assert list(invitations.open_invitations()) == [theirs]
    for actor in (first, second):
        with pytest.raises(Refused):
            staff.set_duty(actor, first, Duty.SIGNER)


def test_a_signer_with_no_name_is_asked_for_one(lab):
    slide = lab.glass()
    lab.tally(slide, fields=100)
    assert "Your name" in lab.page(slide, "sign/")

    send(lab.owner, f"/slides/{slide.pk}/sign/", outcome="none_seen", confirmed=0, name="Duty Lead")

    assert slide.reports.get().signer == "Duty Lead"
    assert "Your name" not in lab.page(slide, "sign/")
