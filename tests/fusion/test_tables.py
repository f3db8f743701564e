import csv
import io

import pytest

from fusion import Votes, fuse
from fusion.error_rates import MAX_VOTERS
from fusion.tables import TableError, read_gold, read_voters, read_votes, write_fused

HEADER = "task,worker,label\n"
CLEAN = HEADER + "007,Zoë,1\n007,bo,0\ncell 2,bo,0\n"
SAVED = {
    "clean": CLEAN,
    "excel utf-8": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "excel for windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace(";1", ";1,00"),
    "tabs": CLEAN.replace(",", "\t"),
    "title and gaps": "Votes, week 3\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "spaces": CLEAN.replace(",", " , ").replace("cell 2", "cell\xa02"),
    "joined files": CLEAN.replace("cell", HEADER + "cell"),
    "other columns": 'Label,Note,WORKER,Task,\nTRUE,"a, b",Zoë,"007"\nno,,bo,007\n0E+0,,bo,cell 2',
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_votes_read_alike_however_they_were_saved(content, saved):
    votes = read_votes(saved(content))
    assert votes.tasks.tolist() == ["007", "cell 2"]
    rows = zip(votes.task, votes.voter, votes.label, strict=True)
    assert list(rows) == [(0, 0, 1), (0, 1, 0), (1, 1, 0)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row with the columns task, worker, label"),
        ("task,label\na,1\n", "no header row"),
        (CLEAN.encode("utf-16"), "save the file as CSV UTF-8"),
        (b"PK\x03\x04\x00\xff\xfe", "if this is a workbook"),
        ((HEADER + "Zoë,a,1").encode("cp1252"), "line 2: the task is not UTF-8"),
        ("task,worker,label,label\n", "line 1: there must be exactly one column 'label'"),
        ("Title\n" + HEADER + "a,b,1\na,c,2\n", "line 4: the label '2' is not 0 or 1"),
        (HEADER + "a,b,0.5\n", "the label '0.5'"),
        (HEADER + "a,b,nan\n", "the label 'nan'"),
        (HEADER + "a,b\n", "the label ''"),
        (HEADER + ",b,1\n", "the task is empty"),
        (HEADER + "a,,1\n", "the worker is empty"),
        (HEADER + "a,b,1,0\n", "too many cells"),
        (HEADER + '"a' + ",b,1\n" * 30_000, "check quotes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(content, message, saved):
    with pytest.raises(TableError, match=message):
        read_votes(saved(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TableError, match=r"absent\.csv: No such file"):
        read_votes(tmp_path / "absent.csv")


def test_gold_may_repeat_but_not_contradict_itself(saved):
    assert read_gold(saved("Task;Label\na;1\nb;0\na;1\n")) == {"a": 1, "b": 0}
    with pytest.raises(TableError, match="line 3: task 'a' has the other label"):
        read_gold(saved("task,label\na,1\na,0\n"))


def test_rates_may_be_percentages_or_have_decimal_commas(saved):
    header = "Name;Sensitivity;Specificity;Estimated sensitivity;Estimated-specificity\n"
    voters = read_voters(saved(header + "ann;0,9;95 %;.8;1\n"))
    assert [rate[0] for rate in vars(voters).values()] == [0.9, 0.95, 0.8, 1]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("\n", "no rows below the header"),
        ("\n90,95\n", "line 2: sensitivity '90' is not a rate such as 0.9 or 90%"),
        ("\n0.9,\n", "specificity '' is not a rate"),
        (",estimated_sensitivity\n.9,.9,.9\n", "one column 'estimated_specificity'"),
        ("\n.9,.9" * (MAX_VOTERS + 1), "more than 10,000 voters"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_rates_are_refused_with_their_cause(rest, message, saved):
    with pytest.raises(TableError, match=message):
        read_voters(saved("sensitivity,specificity" + rest))


def test_written_ids_stay_text_in_a_spreadsheet():
    ids, out = ["-12", "=1+1", "@a", 'a,"b"\nc'], io.StringIO()
    write_fused(fuse(Votes.of(ids, [0] * 4, [1] * 4), rule="majority"), out)
    rows = list(csv.reader(io.StringIO(out.getvalue())))
    assert [row[0] for row in rows] == ["task", "-12", "'=1+1", "'@a", 'a,"b"\nc']
    assert rows[1][1:] == ["1", "0.666667", "1"]
