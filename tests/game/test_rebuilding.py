from gameserver.game import crowd
from gameserver.game.fair_play import sanctions
from gameserver.game.models import (
    Day,
    Frame,
    FrameScore,
    Player,
    SetAside,
    Skill,
    Standing,
    TeamStanding,
)
from gameserver.game.rebuilding import rebuild_players
from gameserver.game.teams.actions import create_team
from tests.factories import make_admin, make_player
from tests.game.playing import NO_LOOK, age, mediocre, play, queue_cells, settle, work


def derived():
    def rows(model, *order):
        return [row | {"id": None} for row in model.objects.order_by(*order).values()]

    return {
        "players": rows(Player, "pk"),
        "skills": rows(Skill, "pk"),
        "frames": list(Frame.objects.order_by("pk").values_list("set_aside", "stage")),
        "scores": rows(FrameScore, "frame"),
        "days": rows(Day, "player", "date"),
        "standings": rows(Standing, "player", "period", "start"),
        "teams": rows(TeamStanding, "team", "period"),
    }


def test_rebuilding_restores_all_that_is_derived(ana):
    cells = queue_cells(120, wanted=4)
    infected = set(cells[::15])
    weak, banker, withdrawn = make_player(), make_player(), make_player()
    create_team(ana, "Ringers")
    age(play(ana, 3, infected=infected), days=9)
    for _ in range(2):
        play(ana, 2, infected=infected)
        play(weak, 3, mediocre, infected)
        play(banker, 3, NO_LOOK["banks"])
        play(withdrawn, 1)
        work()
    sanctions.withdraw_votes(make_admin(), withdrawn)
    settle({cell: cell in infected for cell in cells[:90]})
    crowd.refit()
    before = derived()

    Skill.objects.update(
        control_counts={},
        controls_read=0,
        sensitivity=0.1,
        weight_infected=9,
        doubt={"sensitivity": 0},
    )
    Frame.objects.filter(set_aside=SetAside.WITHDRAWAL).update(set_aside=SetAside.NO)
    FrameScore.objects.update(agreed=99)
    Day.objects.all().delete()
    Standing.objects.update(points=7)
    TeamStanding.objects.update(points=7)
    assert rebuild_players(lambda players, _: players) == 4
    work()

    assert derived() == before
