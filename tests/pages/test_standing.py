"""The leaderboards, the profile and an exam's result."""

from datetime import date, timedelta

import pytest
from django.utils import timezone

from gameserver.cells.models import Cell
from gameserver.game.models import Period, Standing
from gameserver.game.rewards.chart import chart_of
from gameserver.game.rewards.leaderboard import PLACES
from gameserver.game.rewards.profile import Stretch
from gameserver.game.rewards.totals import period_start
from gameserver.game.templatetags.rates import whole_percent
from tests.factories import (
    PASSWORD,
    client_for,
    make_clinician,
    make_library,
    make_player,
    make_slide,
    play,
)
from tests.pages.tour import sit_exam


def ranked(points, period=Period.WEEK, days_ago=0, name=None):
    user = make_player(name)
    start = period_start(period, timezone.localdate() - timedelta(days=days_ago))
    Standing.objects.create(player_id=user.pk, period=period, start=start, points=points, frames=1)
    return user


def test_each_period_shows_its_own_players(db):
    names = {period: f"best-of-{period}" for period in Period}
    for period, name in names.items():
        ranked(10, period, name=name)
    client = client_for(ranked(99, days_ago=7))

    for period, name in names.items():
        page = client.get("/leaderboard/", {"period": period}).text
        assert [each for each in names.values() if each in page] == [name]
        assert "You have no place here yet" in page
    assert client.get("/leaderboard/?period=century").status_code == 404


def test_a_player_sees_their_place_even_below_the_list(db):
    users = [ranked(30 * (PLACES + 2 - place)) for place in range(PLACES + 2)]

    third, last = (client_for(user).get("/leaderboard/").text for user in (users[2], users[-1]))

    assert "You are number 3" in third
    assert "30 points to move up" in third
    assert f'data-rank="{PLACES + 2}"' in last
    assert f'data-rank="{PLACES + 1}"' not in last


def test_a_newcomers_pages_have_their_empty_states(db):
    client = client_for(make_player())
    assert "First place is free" in client.get("/leaderboard/").text
    assert "No team has scored" in client.get("/leaderboard/teams/").text
    assert "After ten frames" in client.get("/profile/").text
    assert "no teaching cells" in client.post("/practice/exams/", follow=True).text


def test_ten_frames_bring_a_chart_and_the_slides_helped(db):
    make_library()
    user = make_player()
    slide = make_slide(healthy=5)
    Cell.objects.filter(pk__in=slide.truth).update(batch=slide.pk)
    play(user, frames=10)

    page = client_for(user).get("/profile/").text

    assert page.count('<g class="point">') == 2 * 2
    assert "1<small>5 patients’ cells read" in page


def test_the_chart_reaches_down_to_the_lowest_rate_and_skips_an_unknown_one():
    rates = [(1, 0.8), (None, 0.9), (0.2, 1)]
    chart = chart_of([Stretch(5 * n, date(2026, 1, 1), *pair) for n, pair in enumerate(rates)])

    caught, spared = ([(each.x, each.y) for each in series.points] for series in chart.series)
    assert (caught, spared) == ([(0, 1), (10, 0.2)], [(0, 0.8), (5, 0.9), (10, 1)])
    assert [label for _, label in chart.y.ticks] == ["20%", "40%", "60%", "80%", "100%"]


@pytest.mark.parametrize(("share", "text"), [(1, "100%"), (0.999, "99%"), (0, "0%"), (None, "–")])
def test_only_a_faultless_rate_reads_as_a_hundred(share, text):
    assert whole_percent(share) == text


def test_an_exams_result_is_for_the_one_who_sat_it(db):
    make_library(teaching=(24, 72), controls=(0, 0))
    user = make_player()
    path = f"/practice/exams/{sit_exam(user, missed=6).pk}/"

    page = client_for(user).get(path).text

    assert "Not this time" in page
    assert "75%" in page
    assert page.count("Missed parasite") == 6
    assert client_for(make_player()).get(path).status_code == 404


def test_a_clinician_is_told_why_their_account_stays(db):
    client = client_for(make_clinician())
    page = client.post("/accounts/delete/", {"password": PASSWORD}, format="multipart").text
    assert "cannot be deleted" in page
