from gameserver.cells.library import assign_pools
from gameserver.cells.models import Cell, Pool
from gameserver.game.models import Vote
from gameserver.game.players import skill_of
from tests.factories import make_library, make_player
from tests.game.playing import play, work


def test_an_established_player_joins_the_panel_of_a_new_library_and_repeats_none_of_the_old(db):
    make_library(teaching=(5, 30), controls=(4, 4))
    user = make_player()
    play(user, 15)
    assert skill_of(user).panel_infected == skill_of(user).panel_healthy == 1
    old = list(Cell.objects.filter(pool=Pool.CONTROL).values_list("pk", flat=True))

    make_library(teaching=(1, 1), controls=(150, 150))
    play(user, 3)

    assert Cell.objects.exclude(pk__in=old).filter(panel_reads=1).count() == 6
    assert not Cell.objects.filter(panel_reads__gt=1).exists()


def test_a_control_that_its_clinic_takes_back_leaves_its_readers_record(ana):
    play(ana, 2)
    work()
    assert skill_of(ana).controls_read > 0

    assign_pools(dict.fromkeys(Vote.objects.values_list("cell", flat=True), Pool.NONE))
    work()

    assert skill_of(ana).controls_read == 0
