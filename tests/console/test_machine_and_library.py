import pytest

from gameserver.cells.actions import mark_audited, set_settled
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.diagnosis.actions import delete_slide, review_cells
from gameserver.machine import schedule
from gameserver.machine.queries import clearing
from tests.console.makers import make_controls, make_model, told
from tests.factories import make_admin, make_clinic, make_slide

pytestmark = pytest.mark.django_db
API = "/api/v1/console/"


def doubtful():
    make_controls(2, 1)
    Cell.objects.update(pool=Pool.DOUBTFUL)
    return list(Cell.objects.order_by("pk").values_list("pk", flat=True))


def pools():
    return list(Cell.objects.order_by("pk").values_list("pool", flat=True))


def test_a_version_is_rolled_back_and_put_in_use_again(admin):
    old, new = make_model("replaced"), make_model()

    def states():
        return [each["state"] for each in admin.get(f"{API}machine/versions/").json()["results"]]

    admin.post(f"/console/machine/{new.pk}/roll-back/")
    assert states() == ["rolled_back", "active"]
    refused = admin.post(f"/console/machine/{old.pk}/roll-back/", follow=True)
    assert "no earlier version" in told(refused)
    admin.post(f"{API}machine/versions/{new.pk}/activate/")
    assert states() == ["active", "replaced"]


def test_training_is_neither_offered_nor_promised_with_no_real_cells(admin):
    make_controls(2, 2)
    Cell.objects.update(is_drawn=True)
    assert "Train again" not in admin.get("/console/machine/").text
    assert "no real cells" in told(admin.post("/console/machine/train/", follow=True))
    assert admin.post(f"{API}machine/train/").json()["code"] == "nothing_to_learn"
    assert not schedule.due().exists()


def test_a_deleted_slides_parasites_stop_counting(admin):
    clinic = make_clinic()
    slide = make_slide(clinic, infected=3, healthy=1)
    review_cells(make_admin(), slide, slide.truth)
    mark_audited(list(slide.truth)[:1])

    def counts():
        (row,) = admin.get(f"{API}machine/audits/").json()["results"]
        return row["confirmed"], clearing(clinic).confirmed, clearing(clinic).missed

    assert counts() == (3, 3, 1)
    delete_slide(make_admin(), slide)
    assert counts() == (0, 0, 1)


def test_training_can_be_asked_for(admin):
    make_controls(2, 2)
    assert not schedule.due().exists()
    assert "under way" in admin.post("/console/machine/train/", follow=True).text
    assert schedule.due().get().clinic is None


def test_audited_misses_are_counted_for_each_clinic_and_reach_the_overview(admin):
    make_clinic(name="A quiet clinic")
    slide = make_slide(make_clinic(name="Riverside"), infected=3, healthy=3)
    missed, suspected, not_audited, healthy, *unread = slide.truth
    review_cells(make_admin(), slide, {missed: True, not_audited: True, healthy: False})
    mark_audited([missed, suspected, healthy, *unread])
    set_settled({suspected: True})

    first, quiet = admin.get(f"{API}machine/audits/").json()["results"]
    expected = {"name": "Riverside", "confirmed": 2, "audited": 5, "suspected": 1}
    assert first.items() >= expected.items()
    assert (first["misses"]["count"], first["misses"]["total"]) == (1, 3)
    assert quiet["misses"]["value"] is None
    assert "cleared 1 confirmed parasite at Riverside" in admin.get("/console/").text


def test_a_confirmed_label_makes_a_control_and_a_retired_one_leaves(admin):
    first, second, third = doubtful()
    choices = {"form-TOTAL_FORMS": 3, "form-INITIAL_FORMS": 3}
    for row, (cell, choice) in enumerate({first: "confirm", second: "retire", third: ""}.items()):
        choices |= {f"form-{row}-cell": cell, f"form-{row}-choice": choice}
    page = admin.post("/console/library/settle/", choices, "multipart", follow=True)

    assert told(page) == "Labels confirmed: 1. Retired: 1."
    assert pools() == [Pool.CONTROL, Pool.RETIRED, Pool.DOUBTFUL]
    label = Cell.objects.get(pk=first).labels.latest("pk")
    assert (label.label, label.source, label.author.nickname) == (
        True,
        LabelSource.ADMIN,
        "boss",
    )
    assert [cell.pk for cell in page.context["page"]] == [third]


def test_a_teaching_cell_cannot_be_made_a_control_and_then_nothing_changes(admin):
    first, second, third = doubtful()
    Cell.objects.filter(pk=second).update(pool=Pool.TEACHING)
    address = f"{API}library/doubtful/"
    assert admin.post(address, {"confirm": [first, second]}).json()["code"] == "not_doubtful"
    assert admin.post(address, {"confirm": [third], "retire": [third]}).status_code == 400
    assert pools() == [Pool.DOUBTFUL, Pool.TEACHING, Pool.DOUBTFUL]
