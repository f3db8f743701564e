import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fusion import Votes, fuse
from fusion.skills import skills

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("error")]


def frame(labels):
    return pd.DataFrame({"task": [7, 7, 7, 8, 8, 9], "worker": list("abcabc"), "label": labels})


PETS = frame(["cat", "cat", "dog", "fox", "fox", "dog"])


def test_the_library_works_without_pandas():
    check = (
        "import sys; sys.modules['pandas'] = None; import fusion.tables;"
        "fusion.fuse(fusion.Votes.of([1], [1], [1]), {1: 1})"
    )
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


@pytest.mark.parametrize("kind", [int, float, bool, "Int64", "boolean", object, "category"])
def test_a_binary_table_gives_what_its_columns_would(kind):
    table = frame([1, 1, 0, 0, 0, 1])
    expected = fuse(Votes.of(table.task, table.worker, table.label), {9: 0})
    found = fuse(table.astype({"label": kind}), pd.Series({9: 0}).astype(kind))
    assert found.to_dict("list") == {name: list(each) for name, each in expected.columns().items()}
    assert list(found) == ["label", "p_positive", "votes"]
    assert found.attrs == {"calibrated": False}


@pytest.mark.parametrize(
    "table", [PETS, PETS.astype("category"), PETS.set_index(["task", "worker"])]
)
@pytest.mark.parametrize(
    "gold", [{9: "cat"}, pd.Series({9: "cat"}), pd.DataFrame({"task": [9], "label": ["cat"]})]
)
def test_other_labels_are_classes(table, gold):
    found = fuse(table, gold, "majority")
    assert found.label.to_dict() == {7: "cat", 8: "fox", 9: "cat"}
    assert (found.index.name, list(found)) == (
        "task",
        ["label", "votes", "p_cat", "p_dog", "p_fox"],
    )


def test_skills_and_listed_classes_come_as_tables_too():
    found = skills(PETS, classes=["fox", "dog", "cat", "elk"])
    assert (found.index.tolist(), found.votes.tolist()) == (["a", "b", "c"], [2, 2, 2])
    assert [name for name in found if "rate" in name][::3] == ["rate_fox", "rate_elk"]


def test_a_missing_label_is_no_vote_and_leaves_classes_whole_numbers():
    with pytest.warns(UserWarning, match="skipped 1 of the 6 rows of votes"):
        found = fuse(frame([2, 2, np.nan, 5, 5, 0]))
    assert (found.votes.tolist(), list(found)[2:]) == ([2, 2, 1], ["p_0", "p_2", "p_5"])


def test_gold_that_matches_no_task_is_told_of():
    with pytest.warns(
        UserWarning, match="1 of the 1 gold tasks .* '7'; .* another type, such as 7"
    ):
        fuse(PETS, pd.Series({"7": "cat"}))
    with pytest.warns(UserWarning, match=r"1 of the 2 gold tasks have no votes .* such as 3\.$"):
        fuse(Votes.of([1], [1], [1]), pd.Series({1: 1, 3: 0}))


@pytest.mark.parametrize(
    ("table", "gold", "message"),
    [
        (
            PETS.rename(columns={"worker": "who"}),
            None,
            "one column 'worker', and has 'task', 'who'",
        ),
        (PETS.assign(task=[7, None, 7, 8, 8, 9]), None, "row 1 of votes has no task"),
        (PETS.assign(task=[7, "7", 7, 8, 8, 9]), None, "'task' of votes mixes text"),
        (PETS, pd.Series(["cat", "dog"], [7, 7]), "task 7 both 'cat' and 'dog'"),
        (PETS, pd.Series({7: 0}), "none of the votes'"),
        (PETS, ["cat"], "gold must map tasks to labels"),
        (PETS.to_numpy(), None, "Votes or a pandas DataFrame, not ndarray"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(table, gold, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fuse(table, gold)
