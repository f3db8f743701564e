"""A frame's life: dealt, shown, answered, or left to expire."""

import io
import uuid
from base64 import b64decode

import numpy as np
import pytest
from PIL import Image

from gameserver.cells.actions import erase_cells
from gameserver.cells.models import QueuedCell, Tile
from gameserver.game.dealing import deal
from gameserver.game.models import Answer, Frame, Mode, Part, Skill, Vote
from gameserver.game.players import skill_of
from tests.factories import client_for, make_player, make_slide
from tests.game.playing import (
    NO_LOOK,
    age,
    answers_of,
    cells_in,
    contrary,
    finish,
    play,
    player,
    post_answers,
    post_frame,
    queue_cells,
    refusal,
    say,
    slide_cells,
    work,
)


def held():
    return set(QueuedCell.objects.filter(dealt__gt=0).values_list("cell", flat=True))


def pixels(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)), dtype=float)


def test_a_frame_is_one_image_of_its_cells_each_turned_as_dealt(api):
    queue_cells(30)
    body = post_frame(api).json()
    sheet, side = pixels(api.get(body["image"]).content), body["tile"]

    assert (body["size"], sheet.shape) == (24, (4 * side, body["columns"] * side, 3))
    views = set()
    for place, slot in enumerate(Frame.objects.get().slots):
        row, column = divmod(place, body["columns"])
        shown = sheet[row * side : (row + 1) * side, column * side : (column + 1) * side]
        tile = pixels(Tile.objects.get(cell=slot.cell).jpeg)
        turned = [np.rot90(each, k) for each in (tile, tile[::-1]) for k in range(4)]
        errors = [np.abs(shown - each).mean() for each in turned]
        assert min(errors) < 3
        views.add((slot.turn, int(np.argmin(errors))))
    assert len(views) == len(dict(views)) == len({view for _, view in views}) > 4


def test_a_cell_erased_since_the_deal_is_black_and_the_frame_can_still_be_answered(api):
    queue_cells(30)
    body = post_frame(api).json()
    erase_cells([slot.cell for slot in Frame.objects.get().slots])

    assert pixels(api.get(body["image"]).content).max() == 0
    assert post_answers(api, body["id"]).status_code == 200


def test_the_score_comes_from_the_controls_alone(ana):
    queue_cells(60)

    def right_on_controls(slot, infected):
        return say(infected if slot.part == Part.CONTROL else not infected)

    for reader, sign in ((right_on_controls, 1), (contrary, -1), (NO_LOOK["abstains"], 0)):
        (frame,) = play(ana, 1, reader)
        controls = len(cells_in(frame, Part.CONTROL))
        assert frame.result["scored"] == controls
        assert frame.result["points"] == sign * 10 * controls


def test_submitting_again_returns_the_first_result_and_stores_nothing(ana, api):
    queue_cells(30)
    key = post_frame(api).json()["id"]
    first = post_answers(api, key).json()
    work()
    votes = list(Vote.objects.values())

    assert post_answers(api, key, contrary).json() == first
    assert list(Vote.objects.values()) == votes
    assert (len(votes), player(ana).frames_answered) == (24, 1)


@pytest.mark.parametrize(
    "body",
    [
        {},
        [],
        {"answers": None},
        {"answers": "healthy"},
        {"answers": ["healthy"] * 23},
        {"answers": ["healthy"] * 25},
        {"answers": ["healthy"] * 23 + ["maybe"]},
        {"answers": [["healthy"]] * 24},
    ],
)
def test_bad_answers_are_refused_and_the_frame_stays_open(api, body):
    key = post_frame(api).json()["id"]

    assert api.post(f"/api/v1/frames/{key}/answer/", body).status_code == 400
    assert not Vote.objects.exists()
    assert post_answers(api, key).json()["wrong"] == 0


def test_every_kind_of_abstention_is_stored_as_given(ana, api):
    queue_cells(30)
    key = post_frame(api).json()["id"]
    answers = [Answer.UNSURE, Answer.BAD_CROP, Answer.NOT_RED_CELL] * 8

    result = api.post(f"/api/v1/frames/{key}/answer/", {"answers": answers}).json()

    cells = [slot.cell for slot in Frame.objects.get().slots]
    assert dict(Vote.objects.values_list("cell", "answer")) == dict(
        zip(cells, answers, strict=True)
    )
    assert (result["right"], result["wrong"], result["good"]) == (0, 0, False)


def test_a_frame_is_only_its_players(api):
    body = post_frame(api).json()

    for client, status in ((client_for(make_player()), 404), (client_for(), 401)):
        assert client.get(body["image"]).status_code == status
        assert post_answers(client, body["id"]).status_code == status
    assert api.get(f"/api/v1/frames/{uuid.uuid4()}/image/").status_code == 404


def test_asking_again_never_skips_a_frame(api):
    first = post_frame(api).json()

    assert post_frame(api).json() == first
    assert post_frame(api, holding=[str(uuid.uuid4())]).json() == first


def test_a_player_holds_at_most_two_frames_which_share_no_cell(api):
    queue_cells(30)
    first = post_frame(api).json()["id"]
    second = post_frame(api, holding=[first]).json()["id"]

    assert refusal(post_frame(api, holding=[first, second])) == "too_many_frames"
    assert len({slot.cell for frame in Frame.objects.all() for slot in frame.slots}) == 48
    post_answers(api, second)
    assert post_frame(api, holding=[first]).json()["id"] not in (first, second)


def test_cells_return_to_the_queue_after_ten_minutes(ana):
    queue_cells(10, wanted=1)
    frame = deal(ana, Mode.PLAY)

    age([frame], minutes=9)
    work()
    assert not slide_cells(deal(make_player(), Mode.PLAY))

    age([frame], minutes=1)
    work()
    assert sorted(slide_cells(deal(make_player(), Mode.PLAY))) == sorted(slide_cells(frame))


def test_a_late_answer_counts_and_leaves_anothers_hold_alone(ana):
    cells = queue_cells(10, wanted=1)
    frame = deal(ana, Mode.PLAY)
    age([frame], minutes=11)
    work()
    deal(make_player(), Mode.PLAY)

    finish(ana, frame)
    work()

    assert Vote.objects.filter(player=ana.pk, is_control=False).count() == 10
    assert skill_of(ana).controls_read
    assert held() == set(cells)


def test_the_first_vote_stands_when_an_expired_cell_is_dealt_to_its_player_again(ana):
    queue_cells(10)
    expired = deal(ana, Mode.PLAY)
    age([expired], minutes=11)
    work()
    (again,) = play(ana)

    finish(ana, expired, contrary)
    work()

    assert sorted(slide_cells(again)) == sorted(slide_cells(expired))
    answers = Vote.objects.filter(is_control=False).values_list("answer", flat=True)
    assert list(answers) == [Answer.HEALTHY] * 10
    assert not held()


def test_cells_are_held_until_their_votes_are_fused(ana):
    cells = queue_cells(10)
    play(ana)
    assert held() == set(cells)

    work()
    assert not held()


def bank(client, key, **asked):
    answers = answers_of(Frame.objects.get(key=key))
    return client.post(f"/api/v1/frames/{key}/answer/", {"answers": answers, "next": asked}).json()


def test_an_answer_can_bring_the_next_frame_and_its_image(api):
    queue_cells(100)
    first = post_frame(api).json()["id"]
    second = post_frame(api, holding=[first]).json()["id"]

    reply = bank(api, first, holding=[second], with_jpeg=True)

    assert bank(api, first, holding=[second], with_jpeg=True) == reply  # As if it had been lost.
    assert Frame.objects.count() == 3
    third = reply.pop("next")
    assert reply == Frame.objects.get(key=first).result
    assert b64decode(third.pop("jpeg")) == api.get(third["image"]).content
    assert third == post_frame(api, holding=[second]).json()
    assert bank(api, second)["next"] == third


def test_an_answer_stands_when_no_next_frame_can_be_dealt(api):
    key = post_frame(api).json()["id"]
    Skill.objects.update(needs_practice=True)

    assert "next" not in bank(api, key)
    assert Frame.objects.get().votes.exists()


def test_a_slides_cells_look_the_same_with_their_pieces_as_without(api):
    make_slide(infected=2, healthy=30)
    image = post_frame(api).json()["image"]
    assert not Tile.objects.filter(piece=b"").exists()
    spliced = pixels(api.get(image).content)

    for piece in (b"", b"of another encoder"):
        Tile.objects.update(piece=piece)
        assert np.array_equal(pixels(api.get(image).content), spliced)
