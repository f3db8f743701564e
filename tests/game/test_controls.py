"""Which controls a frame holds, and that nothing gives them away."""

from collections import Counter

import numpy as np
from scipy.stats import chisquare

from gameserver.accounts.models import SiteSettings
from gameserver.cells.library import assign_pools
from gameserver.cells.models import PANEL_READS, Cell, Pool
from gameserver.game.controls import control_count
from gameserver.game.dealing import deal
from gameserver.game.models import Frame, Mode, Part, Skill, Vote
from gameserver.game.players import skill_of
from tests.factories import configure, make_clinic, make_library, make_player
from tests.game.playing import (
    cells_in,
    play,
    post_answers,
    post_frame,
    queue_cells,
    work,
)


def controls_of(frames):
    return [slot for frame in frames for slot in frame.slots if slot.part == Part.CONTROL]


def counts_for(**fields):
    return [control_count(Skill(**fields), SiteSettings(), 24) for _ in range(500)]


def test_about_a_fifth_of_a_frame_is_controls_and_their_number_varies():
    counts = counts_for(controls_read=100)

    assert 4.5 < np.mean(counts) < 5.1
    assert len(set(counts)) >= 4


def test_newcomers_and_players_without_weight_get_more_controls():
    assert np.mean(counts_for(controls_read=0)) > 8
    assert np.mean(counts_for(controls_read=100, is_informative=False)) > 8


def test_neither_place_nor_turn_marks_a_control_and_half_are_infected(ana):
    queue_cells(900)
    frames = play(ana, 50)

    controls = controls_of(frames)
    places = Counter(
        place for frame in frames for place, slot in enumerate(frame.slots) if slot in controls
    )
    assert chisquare([places[place] for place in range(24)]).pvalue > 0.001
    assert chisquare(np.bincount([slot.turn for slot in controls], minlength=8)).pvalue > 0.001
    assert 0.42 < np.mean([slot.label for slot in controls]) < 0.58


def test_replies_and_headers_are_alike_whatever_a_frame_holds(api):
    def exchange():
        dealt = post_frame(api)
        key, image = dealt.json()["id"], api.get(dealt.json()["image"])
        assert b"Exif" not in image.content[:200]
        assert dealt.json().keys() == {
            "id",
            "mode",
            "size",
            "columns",
            "tile",
            "image",
            "expires_at",
        }
        shown = {
            "deal": {name: str(value).replace(key, "") for name, value in dealt.json().items()},
            "headers": {name: value for name, value in dealt.items() if name != "Content-Length"},
            "image": {name: value for name, value in image.items() if name != "Content-Length"},
            "result": post_answers(api, key).json().keys(),
        }
        del shown["deal"]["expires_at"]
        return shown, len(cells_in(Frame.objects.get(key=key), Part.CONTROL))

    configure(control_share=0.1)
    idle, few = exchange()
    configure(control_share=0.5)
    queue_cells(30)
    busy, many = exchange()

    assert few < many
    assert idle == busy


def test_only_teaching_cells_ever_show_their_label_or_their_picture_alone(api):
    queue_cells(5)
    key = post_frame(api).json()["id"]
    slots = Frame.objects.get().slots
    assert {slot.part for slot in slots} == set(Part) - {Part.NOMINEE}

    def pictures():
        return [api.get(f"/api/v1/frames/{key}/tiles/{n}/").status_code == 200 for n in range(25)]

    assert not any(pictures())
    truth = post_answers(api, key).json()["truth"]

    teaching = set(Cell.objects.filter(pool=Pool.TEACHING).values_list("pk", flat=True))
    assert truth == [slot.label if slot.cell in teaching else None for slot in slots]
    assert pictures() == [slot.cell in teaching for slot in slots] + [False]


def test_controls_resemble_the_frames_cells_in_stain(db):
    make_library(teaching=(1, 1), controls=(120, 120))
    pale = list(Cell.objects.filter(pool=Pool.CONTROL).values_list("pk", flat=True))[::2]
    Cell.objects.filter(pk__in=pale).update(stain=0.1)
    Cell.objects.update(panel_reads=PANEL_READS)
    assign_pools({})
    queue_cells(100, stain=0.1)

    controls = controls_of(play(make_player(), 4))

    assert np.mean([slot.cell in pale for slot in controls]) > 0.9


def test_a_clinics_own_controls_are_preferred_beside_its_cells(library):
    clinic = make_clinic()
    own = list(Cell.objects.filter(pool=Pool.CONTROL).values_list("pk", flat=True))[::4]
    Cell.objects.filter(pk__in=own).update(clinic=clinic)
    Cell.objects.update(panel_reads=PANEL_READS)
    assign_pools({})
    queue_cells(30, clinic=clinic)

    controls = controls_of(play(make_player()))

    assert np.mean([slot.cell in own for slot in controls]) > 0.8


def test_players_meet_on_the_panel_until_its_cells_have_twenty_votes(db):
    make_library(teaching=(1, 1), controls=(300, 300))
    for _ in range(36):
        play(make_player())

    times = Counter(Vote.objects.values_list("cell", flat=True))

    assert [count for _, count in times.most_common(2)] >= [PANEL_READS] * 2
    assert Cell.objects.order_by("-panel_reads")[0].panel_reads == PANEL_READS


def test_controls_are_new_to_a_player_while_the_library_has_such(db):
    make_library(teaching=(1, 1), controls=(150, 150))
    queue_cells(150)

    controls = [slot.cell for slot in controls_of(play(make_player(), 6))]

    assert len(set(controls)) == len(controls) > 40


def test_exhausted_controls_come_round_again_and_count_once(db):
    make_library(teaching=(5, 30), controls=(4, 4))
    user = make_player()

    frames = play(user, 8)
    work()

    assert all(frame.result["scored"] for frame in frames)
    assert len(controls_of(frames)) > skill_of(user).controls_read == 8


def test_a_retired_cell_is_no_longer_dealt(ana):
    deal(make_player(), Mode.PLAY)
    retired = list(Cell.objects.values_list("pk", flat=True))[::2]
    assign_pools(dict.fromkeys(retired, Pool.RETIRED))

    assert not {slot.cell for frame in play(ana, 3) for slot in frame.slots} & set(retired)
