from datetime import date

import pytest

from gameserver.accounts.models import User
from gameserver.cells.actions import append_labels
from gameserver.cells.models import Cell, LabelSource
from gameserver.game import handover
from gameserver.game.models import Day, Period
from gameserver.game.rewards import leaderboard
from gameserver.game.rewards.badges import badges_for
from gameserver.game.rewards.progress import DAILY_GOAL, level_at, points_for, progress_of
from gameserver.game.rewards.totals import period_start
from tests.factories import client_for, make_player
from tests.game.playing import (
    NO_LOOK,
    age,
    contrary,
    play,
    player,
    queue_cells,
    settle,
    work,
)


def progress(api):
    return api.get("/api/v1/progress/").json()


def board(api, period):
    return api.get("/api/v1/leaderboard/players/", {"period": period}).json()


def points_of(frames):
    return sum(frame.result["points"] for frame in frames)


def test_points_show_at_once_and_are_not_doubled_by_the_workers(ana, api):
    frames = play(ana, 2)
    work()
    frames += play(ana, 2)
    at_once = progress(api)
    work()

    assert at_once["points"] == progress(api)["points"] == points_of(frames)
    assert at_once["today"] == progress(api)["today"] == 4


def test_each_level_begins_at_its_points():
    assert level_at(-500) == level_at(0) == 1
    for level in range(2, 200):
        assert (level_at(points_for(level) - 1), level_at(points_for(level))) == (level - 1, level)


def test_only_good_frames_count_toward_the_daily_goal(ana, api):
    play(ana, 2)
    play(ana, 1, contrary)
    play(ana, 1, NO_LOOK["abstains"])

    assert progress(api)["today"] == 2


def test_a_streak_counts_days_running_and_outlives_an_unfinished_today(ana, api):
    for days in (5, 4, 1):
        age(play(ana, DAILY_GOAL), days=days)
    work()
    assert (progress(api)["streak"], progress(api)["best_streak"]) == (1, 2)

    play(ana, DAILY_GOAL)
    assert progress(api)["streak"] == 2


def test_a_missed_day_ends_the_streak(ana, api):
    age(play(ana, DAILY_GOAL), days=2)

    assert (progress(api)["streak"], progress(api)["best_streak"]) == (0, 1)


def test_a_real_cell_pays_when_it_settles_and_as_much_as_a_control(ana, api):
    cells = queue_cells(20)
    frames = play(ana, 2, infected=cells[:2])
    work()
    assert (progress(api)["later_points"], progress(api)["unsettled_cells"]) == (0, 20)

    settle({cell: cell in cells[:2] for cell in cells[:15]})

    paid = progress(api)
    assert (paid["later_points"], paid["unsettled_cells"]) == (150, 5)
    assert paid["points"] == points_of(frames) + 150 == board(api, "day")["you"]["points"]
    assert [badge["key"] for badge in paid["badges"] if badge["earned"]] == ["first_find"]


def test_pay_follows_a_cell_that_reopens_or_that_a_review_overturns(ana, api):
    cells = queue_cells(10)
    play(ana, 2)
    settle(dict.fromkeys(cells, False))

    settle({cells[0]: None})
    assert progress(api)["later_points"] == 90

    append_labels({cells[1]: True}, LabelSource.REVIEW)
    handover.labels_changed([cells[1]])
    work()
    assert progress(api)["later_points"] == 80


def test_banking_everything_is_not_paid_for_agreeing_with_a_healthy_slide(ana):
    cells = queue_cells(40)
    play(ana, 3, NO_LOOK["banks"])

    settle(dict.fromkeys(cells, False))

    assert Day.objects.get().agreed == 40
    assert progress_of(player(ana)).later_points == 0


@pytest.mark.parametrize(
    ("day", "earned"),
    [
        (
            Day(infected_controls=40, infected_net=38, healthy_controls=40, healthy_net=34),
            {"sharp_eye"},
        ),
        (
            Day(infected_controls=40, infected_net=26, healthy_controls=40, healthy_net=40),
            {"do_no_harm"},
        ),
        (Day(infected_controls=9, infected_net=9, healthy_controls=9, healthy_net=9), set()),
        (
            Day(
                infected_controls=50,
                infected_net=50,
                healthy_controls=50,
                healthy_net=-50,
                found=500,
            ),
            set(),
        ),
        (Day(infected_controls=50, infected_net=-50, healthy_controls=50, healthy_net=50), set()),
    ],
)
def test_badges_reward_care_on_both_labels(day, earned):
    assert {badge.key for badge in badges_for([day], 0, False) if badge.earned} == earned


def test_the_leaderboard_ranks_by_day_week_and_all_time(ana, api):
    veteran = make_player("veteran")
    old = play(veteran, 4)
    age(old, days=8)
    today = play(ana)
    work()

    for period in ("day", "week"):
        assert board(api, period)["places"] == [
            {"rank": 1, "name": "ana", "points": points_of(today), "frames": 1}
        ]
    ever = board(api, "all")
    assert [(place["name"], place["points"]) for place in ever["places"]] == [
        ("veteran", points_of(old)),
        ("ana", points_of(today)),
    ]
    assert ever["you"]["rank"] == 2
    assert board(client_for(veteran), "day")["you"] is None
    assert api.get("/api/v1/leaderboard/players/", {"period": "year"}).status_code == 400


def test_weeks_begin_on_monday():
    sunday, monday = date(2024, 3, 10), date(2024, 3, 11)

    assert period_start(Period.WEEK, sunday) == date(2024, 3, 4)
    assert period_start(Period.WEEK, monday) == monday


def test_equal_points_share_a_rank_and_closed_accounts_are_not_listed(ana, api):
    for user in (make_player("gone"), make_player("ben"), ana, make_player("cy")):
        play(user)
    work()
    for name, points in {"gone": 900, "ben": 500, "ana": 500, "cy": 100}.items():
        player(User.objects.get(username=name)).standings.update(points=points)
    User.objects.filter(username="gone").update(is_active=False)

    ever = board(api, "all")

    assert [(place["rank"], place["name"]) for place in ever["places"]] == [
        (1, "ana"),
        (1, "ben"),
        (3, "cy"),
    ]
    assert ever["you"]["rank"] == 1


def test_a_player_below_the_list_is_told_their_place(ana, api, monkeypatch):
    monkeypatch.setattr(leaderboard, "PLACES", 1)
    for frames, user in enumerate((ana, make_player(), make_player())):
        play(user, 1 + 2 * frames)
    work()

    assert board(api, "all")["you"]["rank"] == 3


def test_the_profile_shows_rates_over_time(ana, api):
    assert api.get("/api/v1/profile/").json()["sensitivity"] is None
    play(ana, 5)
    play(ana, 6, NO_LOOK["banks"])
    work()

    profile = api.get("/api/v1/profile/").json()

    history = [(each["sensitivity"], each["specificity"]) for each in profile["history"]]
    assert history == [(1, 1), (0, 1)]
    assert (profile["nickname"], profile["frames"]) == ("ana", 11)
    assert profile["sensitivity"]["low"] < profile["sensitivity"]["value"] < 0.8


def test_the_profile_counts_patients_slides_and_not_drawn_ones(ana, api):
    cells, drawn = queue_cells(12), queue_cells(3, is_drawn=True)
    for batch, part in enumerate((cells[:5], cells[5:], drawn)):
        Cell.objects.filter(pk__in=part).update(batch=batch)
    play(ana, 2, infected=[cells[0], drawn[0]])
    settle({cells[0]: True, drawn[0]: True})

    profile = api.get("/api/v1/profile/").json()

    assert [profile[name] for name in ("slides_helped", "cells_read", "parasites_found")] == [
        2,
        12,
        1,
    ]
