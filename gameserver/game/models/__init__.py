from gameserver.game.models.frames import (
    DECIDED,
    Answer,
    Frame,
    Mode,
    Part,
    SetAside,
    Slot,
    Stage,
    Vote,
)
from gameserver.game.models.players import CrowdFit, Measure, Player, Sanction
from gameserver.game.models.scores import (
    COUNTS,
    Counts,
    Day,
    FrameScore,
    Period,
    Recount,
    Standing,
    TeamStanding,
)
from gameserver.game.models.teams import Team
from gameserver.game.models.training import Exam, GateAttempt, MissedCell, Outcome, PracticeRecord

__all__ = [
    "COUNTS",
    "DECIDED",
    "Answer",
    "Counts",
    "CrowdFit",
    "Day",
    "Exam",
    "Frame",
    "FrameScore",
    "GateAttempt",
    "Measure",
    "MissedCell",
    "Mode",
    "Outcome",
    "Part",
    "Period",
    "Player",
    "PracticeRecord",
    "Recount",
    "Sanction",
    "SetAside",
    "Slot",
    "Stage",
    "Standing",
    "Team",
    "TeamStanding",
    "Vote",
]
