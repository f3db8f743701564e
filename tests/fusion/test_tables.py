import csv
import io
import re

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
    "joined with marks": CLEAN.replace("cell", '\ufeff"task","worker","label"\ncell'),
    "decomposed": CLEAN.replace("007,bo", "007\u200b,bo") + "007,Zoe\u0308,1\n",
    "the library's words": CLEAN.replace(",1", ",Parasitized").replace("bo,0", "bo,healthy"),
    "units": CLEAN.replace("label", '"Label\n(0/1)"'),
    "long cell": CLEAN.replace("label", "label,outline").replace(",1", f',1,"{"1," * 10**5}"'),
    "lines in a note": CLEAN.replace("label", "label,note").replace(",1", ',1,"a, b\nc, d, e"'),
    "note first": 'note,task,worker,label\n"a\nb",007,Zoë,1\n,007,bo,0\n5" ring,cell 2,bo,0',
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
        ("task,performer,label\n", "line 1 lacks the column 'worker', and has .*'label'$"),
        (HEADER + "a,b,VRAI\n", "true/false, yes/no, positive/negative, infected/healthy"),
        (HEADER + "a,b,-\n", "the label '-'"),
        (HEADER + "1.23457E+15,b,1\n", "line 2: the task .* a spreadsheet has rounded"),
        ("task;worker;label\na;4,5E+12;1\n", "line 2: the worker .* rounded"),
        ('task\tworker\tlabel\tnote\na\tb\t0\t"ring?\na\tc\t1\t\n', "line 2: a quotation mark"),
        ('task,worker,label,note\na,b,0,x\nb,b,1,"\nc,b,1,"\n', "line 3: a quotation mark"),
        ('task,note,worker,label\na,",b,1\nc,",b,1\n', "line 2: a quotation mark"),
        ('note,task,worker,label\n,a,b,1\n"ring,c,b,1', "line 3: a quotation mark"),
        ('task,worker,label,note\na,b,0,"ring\na,c,1,faint, small\n', "line 2: a quotation mark"),
        (HEADER + 'a,b,1\n"""",c,1\n', "line 3: the task .* is no id"),
        (HEADER + "a,#REF!,1\n", "line 2: the worker .* is no id"),
        (HEADER + "1.23457E15,b,1\n", "a spreadsheet has rounded"),
        ('task,worker,label,"note\na,b,1,\n', "line 1: .* check quotes"),
        (HEADER + '"a' + ",b,1\n" * 30_000, "check quotes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(content, message, saved):
    with pytest.raises(TableError, match=message):
        read_votes(saved(content))


def read_noting(read, path):
    notices = []
    return read(path, notify=notices.append), " ".join(notices)


@pytest.mark.parametrize(
    ("more", "notice"),
    [
        ("", "^$"),
        ("007,cy,\nx,bo,N/A\n", "skipped 2 rows with a blank or n/a label, first on line 5"),
        ("007,cy,<NA>\n", "skipped 1 row"),
        ("Total,,1\n", "line 5: left out the row 'Total'"),
        ("Grand total:,2,1\n", "left out the row 'Grand total:'"),
        (",Moyenne,0.33\n", "left out the row 'Moyenne'"),
    ],
)
def test_what_is_no_vote_is_left_out_and_told(more, notice, saved):
    votes, told = read_noting(read_votes, saved(CLEAN + more))
    assert (votes.tasks.tolist(), votes.voters.tolist()) == (["007", "cell 2"], ["Zoë", "bo"])
    assert len(votes.label) == 3
    assert re.search(notice, told)


def test_ids_that_only_look_wrong_are_kept(saved):
    ids = ["mean", "1e+05", "12e345", "1.234567890123456e+15", "ab", "aB"]
    content = HEADER + "".join(f"{task},Sum,1\n{task},Ann,1\n" for task in ["x", *ids])
    votes, told = read_noting(read_votes, saved(content.replace("mean,Sum,1\n", "")))
    assert votes.tasks.tolist() == sorted(["x", *ids])
    assert told.endswith("the tasks 'ab' and 'aB' differ only in case, and count as two")


def test_long_ids_that_end_in_zeros_are_doubted(saved):
    rounded = HEADER + "1234567890123450000,a,1\n"
    assert "only zeros after 15 digits" in read_noting(read_votes, saved(rounded))[1]
    assert not read_noting(read_votes, saved(rounded + "1234567890123450001,a,1\n"))[1]


def test_without_a_listener_a_notice_is_a_warning(saved):
    with pytest.warns(UserWarning, match="there are no known labels below the header"):
        assert read_gold(saved("task,label\n")) == {}


@pytest.mark.parametrize("foot", ["Total,1", "TOTAL,37\nAverage,0.5", "c,n/a"])
def test_gold_leaves_out_its_totals_and_blanks(foot, saved):
    gold, told = read_noting(read_gold, saved(f"task,label\nmean,1\nb,0\n{foot}\n"))
    assert gold == {"mean": 1, "b": 0}
    assert "line 4" in told


@pytest.mark.parametrize(
    ("foot", "count"),
    [
        *[("Average,.8,.9", 2), ("Total,1.6,1.8", 2), (",.8,.9", 2), ("Everyone,.8,.9", 3)],
        ("Class average,.81,.9", 2),
        ("Mean,.8,.9\nMin,.7,.85\nMax,.9,.95\nStd. dev.,.1,.05", 2),
    ],
)
def test_an_average_among_voters_is_told(foot, count, saved):
    content = f"name,sensitivity,specificity\nMax,.9,.95\nMean Joe,.7,.85\n{foot}\n"
    voters, told = read_noting(read_voters, saved(content))
    assert len(voters) == count
    assert "line 4" in told


def test_an_average_on_top_and_a_fraction_among_percents_are_told(saved):
    on_top = "name,sensitivity,specificity\nEveryone,.8,.9\na,.9,.95\nb,.7,.85\n"
    assert "line 2: this row looks like" in read_noting(read_voters, saved(on_top))[1]
    voters, told = read_noting(read_voters, saved(on_top.replace("Everyone,.8", "Average Joe,.6")))
    assert (len(voters), "line 2: this row looks like" in told) == (3, True)
    mixed = "% sensitivity,% specificity\n90,95\n0.9,0.95\n"
    assert "line 3: a rate is read as under 1%" in read_noting(read_voters, saved(mixed))[1]


def test_a_percent_in_the_header_is_the_columns_unit(saved):
    voters = read_voters(saved("Sensitivity (%),specificity %\n90,95%\n1,80\n"))
    assert (voters.sensitivity.tolist(), voters.specificity.tolist()) == ([0.9, 0.01], [0.95, 0.8])
    with pytest.raises(TableError, match=r"'Sensitivity \(%\)' is in percent, but no value"):
        read_voters(saved("Sensitivity (%),Specificity (%)\n0.9,0.95\n"))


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
