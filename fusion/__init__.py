"""Votes in, honest probabilities out. Needs only NumPy and SciPy.

A *voter* answers 0 or 1 on a *task*, or picks one of up to 12 *classes*. A *control* is a task
whose true label is known. A *batch* is a set of tasks that share one prevalence. *Evidence* is
a natural-log likelihood ratio,
log P(what was seen | positive) − log P(what was seen | negative), with no prior in it.

| Module | Question |
|---|---|
| `rules` | What is each task's label, given a whole table of votes? What is one vote worth? |
| `skills` | How good is each voter of a whole table? |
| `reliability` | How good is this voter, and are they still looking? |
| `calibration` | How much do several votes prove, when voters err on the same tasks? |
| `stopping` | Does this task need another vote? |
| `live` | The last three questions, for tasks with any number of classes. |
| `prevalence` | How many tasks of this batch are positive? |
| `screening` | How many, if a machine ranks them all and a person checks only the highest? |
| `error_rates`, `planning` | How often does a crowd err, and how large must it be? |
| `tables` | What do these CSV files say? |
| `identifiers` | Are these two spellings one name? |
| `simulated` | How would a simulated crowd vote? |
"""

from fusion.rules import RULES, Fused, fuse
from fusion.votes import Votes

__all__ = ["RULES", "Fused", "Votes", "fuse"]
