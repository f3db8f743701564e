import csv
import io
import re
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command

from gameserver.cells.models import Cell, Pool, QueuedCell, Tile
from gameserver.game.dealing import deal
from gameserver.game.models import Mode
from gameserver.game.own_data.deletion import delete_account
from gameserver.projects import actions
from gameserver.projects.models import folder_of
from gameserver.projects.sample import create_sample_project
from gameserver.questions.models import Choice, Project, Question, State
from gameserver.refusal import Refused
from tests.factories import client_for, make_admin, make_user, work
from tests.game.playing import post_frame
from tests.projects.makers import (
    CLASSES,
    address,
    make_owner,
    make_project,
    play_all,
    png,
    qualified,
    true_answers,
    upload,
)

pytestmark = pytest.mark.django_db


def patch(project, **body):
    return client_for(project.owner).patch(address(project), body, format="json")


def named(*names):
    return [{"name": name} for name in names]


def confusing_blue(frame):
    return [answer.replace("2", "1") for answer in true_answers(frame)]


def test_an_admin_lets_a_person_own_projects_and_takes_it_back():
    user, admin = make_user(), client_for(make_admin())
    client, record = client_for(user), f"/api/v1/console/players/{user.pk}/"
    body = {"title": "Été", "question": "Which?", "classes": named("a", "b")}
    assert client.post("/api/v1/projects/", body, format="json").status_code == 403

    admin.post(f"/console/players/{user.pk}/allow-projects/")
    made = client.post("/api/v1/projects/", body, format="json").json()

    assert (made["state"], made["may_turn"], made["id"][:4]) == ("draft", False, "ete-")
    assert not admin.patch(record, {"may_own_projects": False}).json()["may_own_projects"]
    assert client.get(f"/api/v1/projects/{made['id']}/").status_code == 403


def test_an_owner_sees_nothing_of_other_owners_projects_or_of_the_built_in_one():
    project, client = make_project(examples=2), client_for(make_owner())

    assert client.get("/api/v1/projects/").json() == []
    for path in (address(project), address(project, "export.zip"), f"/projects/{project.pk}/"):
        assert client.get(path).status_code == 404
    assert client_for(make_admin()).delete("/api/v1/projects/malaria/").status_code == 404


@pytest.mark.parametrize("names", [["a"], ["a", "A"], ["a b", "a_b"], list("abcdefghijklm")])
def test_classes_must_be_two_to_twelve_and_distinct(names):
    body = {"title": "T", "question": "Q", "classes": named(*names)}
    reply = client_for(make_owner()).post("/api/v1/projects/", body, format="json")
    assert (reply.status_code, list(reply.json()), Project.objects.count()) == (400, ["classes"], 1)


def test_it_opens_only_with_examples_of_every_class_and_pictures():
    project = make_project(examples=0, pictures=0, state=State.DRAFT)
    steps = [
        ("examples", ["red/1", "green/1"], "Add some of: red, green, blue."),
        ("examples", ["blue/1"], "Add some of: blue."),
        ("examples", ["red/2", "green/2"], "too few to keep some as secret controls"),
        ("pictures", ["1"], "Upload the pictures"),
    ]
    for kind, names, obstacle in steps:
        assert obstacle in patch(project, state="open").json()["detail"]
        upload(project, kind, {f"{name}.png": png() for name in names})

    assert patch(project, state="open").json()["state"] == "open"
    assert post_frame(client_for(qualified(project)), question=project.pk).status_code == 200


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        (["blue", "green", "red"], {"red": 2, "green": 1, "blue": 0}),
        (["rouge", "green", "blue"], {"red": 0, "green": 1, "blue": 2}),
        (["pink", "reds", "greens", "blue"], {"red": None, "green": None, "blue": 3}),
        (["red", "navy"], {"red": 0, "green": None, "blue": None}),
    ],
)
def test_in_a_draft_examples_follow_their_class(names, classes):
    project = make_project(examples=3, state=State.DRAFT)
    deal(project.owner, Mode.PRACTICE, question=project.pk)

    assert patch(project, classes=named(*names)).status_code == 200

    examples = project.pictures.filter(is_example=True)
    assert set(examples.values_list("given_class", "cell__reference")) == set(classes.items())
    assert not examples.filter(cell__reference=None).exclude(cell__pool=Pool.NONE).exists()
    assert client_for(project.owner).get(f"/projects/{project.pk}/").status_code == 200


def test_once_open_its_classes_can_only_be_reworded():
    project = make_project(examples=2)
    for names in (["green cell", "red cell", "blue"], ["red", "green"], [*CLASSES, "pink"]):
        assert patch(project, classes=named(*names), title="Other").status_code == 400
    found = patch(project, classes=named("rouge", "green", "blue")).json()
    assert (found["title"], found["examples"][0]["name"], found["examples"][0]["teaching"]) == (
        "Colours",
        "rouge",
        1,
    )


def test_the_settings_form_shows_a_second_persons_change_and_keeps_both():
    project = make_project(examples=2)
    client, page = client_for(project.owner), f"/projects/{project.pk}/settings/"
    sent = {"title": "Mine", "question": "Which colour?", "gate_length": 24, "pass_mark": 80}
    sent |= {"access": "site", "class_name": [*CLASSES, ""]}
    sent["class_guidance"] = [*(f"It is {name}." for name in CLASSES), ""]
    sent["version"] = client.get(address(project)).json()["version"]
    actions.change_project(make_admin(), project, classes=[Choice(name, "") for name in "rgb"])

    html = client.post(page, sent, format="multipart").text

    assert "Not saved" in html
    assert re.findall(r'name="(?:title|class_name)" value="(\w+)"', html) == ["Mine", *"rgb"]
    assert patch(project, title="Mine", version=sent["version"]).json()["code"] == "conflict"


def test_results_show_agreement_confusion_and_each_players_skill():
    project = make_project(pictures=36)
    careful, confused = qualified(project), qualified(project)
    play_all(careful, project)
    play_all(confused, project, confusing_blue)
    client = client_for(project.owner)

    found = client.get(address(project, "results/")).json()

    assert (found["votes"], found["is_calibrated"]) == (72, False)
    assert found["agreement"] == pytest.approx(2 / 3)
    players = {each["nickname"]: each for each in found["players"]}
    blue = players[confused.nickname]["by_class"][2]
    assert (blue["count"], found["confusion"][2][1]) == (0, blue["total"]) != (0, 0)
    assert players[careful.nickname]["accuracy"]["high"] == 1
    disputed = client.get(address(project, "pictures/?show=disputed")).json()["results"]
    assert {(each["name"][:4], *each["counts"]) for each in disputed} >= {("blue", 0, 1, 1)}
    assert "not calibrated" in client.get(f"/projects/{project.pk}/").text


def test_the_owners_word_settles_a_picture_until_it_is_taken_back():
    project = make_project(pictures=1)
    client = client_for(project.owner)
    (before,) = client.get(address(project, "pictures/")).json()["results"]

    def decide(label, version):
        body = {"class_number": label, "version": version}
        return client.put(address(project, f"pictures/{before['id']}/"), body, format="json").json()

    now = decide(2, before["version"])
    assert (now["status"], now["class_number"], QueuedCell.objects.count()) == ("decided", 2, 0)
    assert decide(2, before["version"]) == now  # Sent twice.
    assert decide(0, before["version"])["changes"][0]["text"] == "blue"
    assert decide(None, now["version"]) == before
    assert QueuedCell.objects.count() == 1


def test_the_zip_is_ready_to_train_on_and_to_fuse_again(tmp_path):
    project = make_project()
    for _ in range(5):
        play_all(qualified(project), project)
    awkward = {"../../a.png": png(), "x/A.png": png(), "=cmd|.png": png()}
    upload(project, "pictures", awkward)
    patch(project, classes=named("red", "green", "=1/2"))

    reply = client_for(project.owner).get(address(project, "export.zip"))

    archive = zipfile.ZipFile(io.BytesIO(reply.getvalue()))
    rows = list(csv.DictReader(io.StringIO(archive.read("labels.csv").decode())))
    assert [(row["file"], row["label"]) for row in rows[:3]] == [
        ("labelled/red/0.png", "red"),
        ("labelled/green/1.png", "green"),
        ("labelled/2 _1_2/2.png", "'=1/2"),
    ]
    assert (rows[0]["original_name"], float(rows[0]["p_red"]) >= 0.99) == ("red/0.png", True)
    assert {row["original_name"]: (row["file"], row["p_red"]) for row in rows[9:]} == {
        "../../a.png": ("unsettled/a.png", ""),
        "x/A.png": ("unsettled/A-2.png", ""),
        "'=cmd|.png": ("unsettled/_cmd_.png", ""),
    }
    assert archive.read("unsettled/a.png") == awkward["../../a.png"]
    assert sum(name.startswith("examples/green/") for name in archive.namelist()) == 30
    archive.extractall(tmp_path)
    flags = {"gold": tmp_path / "gold.csv", "classes": "auto", "stdout": (out := io.StringIO())}
    call_command("fuse", tmp_path / "votes.csv", stderr=io.StringIO(), **flags)
    assert "labelled/green/1.png,green," in out.getvalue()


def test_a_removed_example_leaves_the_game_but_the_last_of_its_kind_stays():
    project = make_project(examples=4)
    client, player = client_for(project.owner), client_for(make_user())
    post_frame(player, "gate", question=project.pk)
    first, last = project.pictures.filter(cell__pool=Pool.TEACHING, cell__reference=0)

    assert client.delete(address(project, f"pictures/{first.pk}/")).status_code == 204
    assert client.delete(address(project, f"pictures/{last.pk}/")).json()["code"] == "last_example"

    assert not Tile.objects.filter(cell=first.cell_id).exists()
    frame = deal(make_user(), Mode.GATE, question=project.pk)
    assert first.cell_id not in dict(frame.attempt.cells)
    assert frame.attempt.__class__.objects.filter(outcome="abandoned").count() == 1


def test_deleting_erases_its_pictures_and_words_and_takes_late_answers_calmly():
    project = make_project(title="Secret plans")
    user = qualified(project)
    frame, client = deal(user, Mode.PLAY, question=project.pk), client_for(user)
    answers = true_answers(frame)
    with pytest.raises(Refused, match="Delete your projects first"):
        delete_account(project.owner)

    assert client_for(project.owner).delete(address(project)).status_code == 204
    assert client.get(f"/questions/{project.pk}/").status_code == 404
    work()

    assert (
        client.post(f"/api/v1/frames/{frame.key}/answer/", {"answers": answers}).status_code == 200
    )
    work()
    assert (Tile.objects.count(), QueuedCell.objects.count()) == (0, 0)
    assert default_storage.listdir(folder_of(project.pk)) == ([], [])
    assert not Cell.objects.exclude(digest="").exists()
    assert "red" not in str(Question.objects.filter(pk=project.pk).values("title", "classes").get())
    delete_account(project.owner)


def test_an_owners_text_stays_text_on_every_page():
    text = "</script><img src=x>"
    classes = [Choice(text, text), Choice("green", ""), Choice("blue", "")]
    project = make_project(
        examples=2, state=State.DRAFT, title=text, question=text, description=text
    )
    actions.change_project(project.owner, project, classes=classes)
    upload(project, "examples", {f"{text}/a.png": png(), text: b"?"})
    client = client_for(qualified(project, project.owner))
    own = [f"/projects/{project.pk}/{tab}" for tab in ("", "examples/", "pictures/", "settings/")]
    played = [f"/{page}/{project.pk}/" for page in ("questions", "gate", "play", "practice/cells")]

    for paths in (own, ["/", "/projects/", *own, *played]):
        for path in paths:
            html = client.get(path).text
            assert "<img src=x>" not in html
            assert "&lt;img src=x&gt;" in html, path
        actions.set_state(None, project, State.OPEN)


def test_a_site_gets_one_drawn_project_which_stays_deleted():
    for _ in range(2):
        create_sample_project()
    (offered,) = client_for(make_user()).get("/api/v1/questions/").json()
    assert ("drawn" in offered["project"], offered["pictures"]) == (True, 36)
    assert not Cell.objects.filter(is_drawn=False).exists()

    client_for(make_admin()).delete(f"/api/v1/projects/{offered['id']}/")
    work()
    create_sample_project()

    assert client_for(make_user()).get("/api/v1/questions/").json() == []
