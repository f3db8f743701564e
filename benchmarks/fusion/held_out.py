"""How much of the default rule's score comes from choosing its settings on the sets at hand.

Run as `python -m benchmarks.fusion.held_out`. Needs the shared data.

Each source of votes is scored with the settings that have the least log-loss on all the others.
Sets that share tasks, such as the three of blast cells, are one source.
"""

from itertools import product

import numpy as np

from benchmarks.fusion.accuracy import HEADER, summary
from benchmarks.report import print_table
from fusion._stacking import DEFAULT_SETTINGS, Settings, combine, views_of
from harness.votes import Scored, VoteSet, load, load_multiclass, mean_log_loss

CHOICES = [
    Settings(lean=lean, knees=knees, caution=caution, shift=shift)
    for lean, knees, caution, shift in product(
        (0.3, 0.6, 1.0), ((3.0,), (3.0, 12.0)), (0.5, 1.0), (0.0, 0.6)
    )
]


def source(data: VoteSet) -> str:
    return data.name.partition("_")[0]


def with_each_choice(data: VoteSet) -> dict[Settings, Scored]:
    known = data.known
    views = views_of(data.votes, known)
    return {settings: data.score(combine(views, known, settings)) for settings in CHOICES}


def main() -> None:
    sets = load() + load_multiclass()
    results = [with_each_choice(data) for data in sets]
    sources = np.array([source(data) for data in sets])

    def best_without(left_out: str) -> Settings:
        others = [np.flatnonzero(sources == name) for name in sorted(set(sources) - {left_out})]
        losses = [
            np.mean([mean_log_loss([results[one][each] for one in same]) for same in others])
            for each in CHOICES
        ]
        return CHOICES[int(np.argmin(losses))]

    rows = []
    for title, is_binary in (("Two classes", True), ("Four or five classes", False)):
        group = [one for one, data in enumerate(sets) if (not data.votes.classes) == is_binary]
        shipped = [results[one][DEFAULT_SETTINGS] for one in group]
        held_out = [results[one][best_without(sources[one])] for one in group]
        rows += [[title, "shipped", *summary(shipped)], [title, "held out", *summary(held_out)]]
    print_table(["Sets", "Settings", *HEADER], rows)


if __name__ == "__main__":
    main()
