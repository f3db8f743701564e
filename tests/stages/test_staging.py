"""A reviewer's word on a stage, and what the machine and the players add to it."""

from gameserver.cells.models import Cell, Pool, ReferenceLabel
from gameserver.questions.models import STAGE, Question
from gameserver.reports.clinics import update_clinic
from gameserver.simulation.sample import load_drawn_stages
from gameserver.stages.models import Stage
from tests.factories import configure, make_admin, work
from tests.machine.making import run
from tests.reports.lab import Lab, cells_of
from tests.slides.photographs import photograph
from tests.stages.making import add_examples, confirmed, listed, stage, twin_of, vote
from vision.stages import NAMES


def test_the_question_the_machine_and_the_api_number_the_stages_alike(db):
    names = [choice.name.lower() for choice in Question.objects.get(pk=STAGE).choices]
    assert names == Stage.values == list(NAMES)


def test_a_stage_is_set_changed_and_taken_back_and_a_retry_adds_nothing(lab):
    slide = lab.slide(2, 3)
    lab.review(slide)  # No worker has run since.
    cell, other = cells_of(slide, infected=True)

    for name in ("ring", "ring", "trophozoite", None, "schizont"):
        assert stage(lab, slide, {cell: name}).status_code == 200
        assert listed(lab, slide)[cell]["stage"] == name

    labels = ReferenceLabel.objects.filter(cell=twin_of(cell)).order_by("pk")
    assert [each.label for each in labels] == [0, 1, None, 2]
    assert listed(lab, slide)[cell]["staged_by"] == lab.user.nickname
    assert listed(lab, slide)[other]["stage"] is None
    assert lab.get(slide)["result"]["confirmed"] == 2


def test_only_a_confirmed_cell_of_this_slide_takes_a_stage(lab):
    slide, (cell, *_) = confirmed(lab)
    foreign = confirmed(Lab())[1][0]

    for wrong in (cells_of(slide, infected=False)[0], foreign):
        answer = stage(lab, slide, {cell: "ring", wrong: "ring"})
        assert answer.json()["code"] == "not_confirmed"
    assert stage(lab, slide, {cell: "sporozoite"}).status_code == 400
    assert stage(lab, slide, {cell: "ring"}, lab.outsider).status_code == 404
    assert not ReferenceLabel.objects.filter(cell__question=STAGE).exists()


def test_a_colleagues_change_is_shown_and_not_overwritten(lab):
    slide, (first, second, third) = confirmed(lab)
    seen = {cell: row["version"] for cell, row in listed(lab, slide).items()}
    stage(lab, slide, {first: "gametocyte"}, lab.colleague, seen)
    lab.review(slide, {third: False})

    refused = stage(lab, slide, dict.fromkeys(seen, "ring"), versions=seen)

    assert refused.status_code == 409
    assert [each["text"] for each in refused.json()["changes"]] == [
        f"Gametocyte, by {lab.colleague_user.nickname}",
        "no longer a confirmed parasite",
    ]
    assert [row["stage"] for row in listed(lab, slide).values()] == ["gametocyte", None]
    agreeing = stage(lab, slide, {first: "gametocyte", second: "ring"}, versions=seen)
    versions = {str(cell): row["version"] for cell, row in listed(lab, slide).items()}
    assert agreeing.json()["cell_versions"] == versions


def test_proposals_and_votes_are_shown_and_never_reach_a_report(lab):
    slide, cells = confirmed(lab)
    assert listed(lab, slide)[cells[0]]["machine"] is None
    assert "too few examples" in lab.page(slide, "stages/")
    version = lab.get(slide)["version"]

    add_examples()
    for _ in range(2):
        assert vote(Stage.GAMETOCYTE.number) == {twin_of(cell).pk for cell in cells}

    row = listed(lab, slide)[cells[0]]
    assert (row["stage"], row["machine"]) == (None, {"stage": "ring"})
    assert (row["crowd"]["stage"], row["crowd"]["votes"]) == ("gametocyte", 2)
    assert "The machine proposes: <b>ring</b>" in lab.page(slide, "stages/")
    report = lab.sign(slide, version=version).json()
    assert (report["result"]["stages"], report["gametocytes"]) == (None, "not_assessed")
    vote(Stage.GAMETOCYTE.number)
    assert lab.get(slide)["report_standing"] == "current"


def test_a_clinics_stages_teach_its_own_machine_and_others_only_with_consent(lab):
    other = Lab()
    theirs, (their_cell, *_) = confirmed(other, 1, 1)
    slide, cells = confirmed(lab, 11, 1)

    stage(lab, slide, dict.fromkeys(cells[:5], "ring") | dict.fromkeys(cells[5:10], "schizont"))
    work()

    assert listed(lab, slide)[cells[10]]["machine"]["stage"] in ("ring", "schizont")
    assert listed(other, theirs)[their_cell]["machine"] is None
    for consents in (True, False):
        update_clinic(make_admin(), lab.clinic, shares_cells=consents)
        work()
        assert bool(listed(other, theirs)[their_cell]["machine"]) == consents


def test_drawn_parasites_teach_players_and_the_sample_clinic_alone(lab):
    load_drawn_stages(9)
    load_drawn_stages(9)
    sample = Lab()
    sample.clinic.is_sample = True
    sample.clinic.save()

    (real, (cell, *_)), (drawn, (drawn_cell, *_)) = confirmed(lab), confirmed(sample)

    assert Cell.objects.filter(question=STAGE, pool=Pool.TEACHING, is_drawn=True).count() == 12
    assert listed(lab, real)[cell]["machine"] is None
    assert "weighed on drawn control cells" in lab.page(real, "stages/")
    assert listed(sample, drawn)[drawn_cell]["machine"] == {"stage": "ring"}
    assert "learned from drawn parasites" in sample.page(drawn, "stages/")


def test_a_site_that_turns_the_machine_off_gets_no_proposals(lab):
    add_examples()
    configure(hybrid="off")
    slide, _ = confirmed(lab)
    assert not any(row["machine"] for row in listed(lab, slide).values())


def test_a_cell_in_a_field_is_measured_against_its_neighbours_and_a_crop_is_not(lab):
    slide = lab.upload(photograph())
    slide.cells.update(radius=20)
    cell = slide.cells.first().pk
    slide.cells.filter(pk=cell).update(radius=26)
    lab.review(slide, {cell: True})
    crops, (crop, *_) = confirmed(lab)

    assert listed(lab, slide)[cell]["relative_width"] == 1.3
    assert "1.3 × the usual width" in lab.page(slide, "stages/")
    assert listed(lab, crops)[crop]["relative_width"] is None


def test_a_rebuild_restores_the_stages_from_the_labels(lab):
    slide, (first, second, _) = confirmed(lab)
    stage(lab, slide, {first: "ring", second: "ring"})
    stage(lab, slide, {first: "gametocyte", second: None})
    before = listed(lab, slide), lab.get(slide)["result"]["stages"]
    Cell.objects.filter(twin_of__in=[first, second]).update(reference=2)

    run("rebuild")

    assert (listed(lab, slide), lab.get(slide)["result"]["stages"]) == before
