"""The server's clock is set back, so that the times already stored lie in the future."""

from datetime import timedelta

import pytest
from django.db.models import F

from gameserver.cells.models import QueuedCell
from gameserver.game import queries
from gameserver.game.dealing import deal
from gameserver.game.fair_play import pace
from gameserver.game.models import Frame, Mode, SetAside, Skill
from tests.factories import configure
from tests.game.playing import age, play, player, queue_cells, work


@pytest.mark.parametrize("step", [45, 3600])
def test_honest_frames_are_not_taken_for_haste(ana, step):
    configure(min_seconds_per_frame=2)
    frames = []
    for number in range(pace.RUN + 2):
        frames += play(ana)
        age(frames, seconds=5 - step * (number == 5))
    work()

    assert not player(ana).is_rushing
    assert not Frame.objects.exclude(set_aside=SetAside.NO).exists()


def test_a_player_who_has_left_holds_no_cells_and_is_not_waited_for(ana):
    queue_cells(30)
    age([deal(ana, Mode.PLAY)], hours=-1)
    Skill.objects.update(last_dealt_at=F("last_dealt_at") + timedelta(hours=1))
    work()

    assert not QueuedCell.objects.filter(dealt__gt=0).exists()
    assert not queries.active_skills().exists()
