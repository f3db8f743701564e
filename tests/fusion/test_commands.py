import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from fusion import RULES

MANAGE = Path(__file__).resolve().parents[2] / "manage.py"
VOTES = "task,worker,label\n" + "".join(
    f"t{task:02},w{worker},{task % 2}\n" for task in range(24) for worker in range(3)
)
GOLD = "task,label\n" + "".join(f"t{task:02},{task % 2}\n" for task in range(20))
PLAYERS = """sensitivity,specificity,estimated_sensitivity,estimated_specificity
0.9,0.95,0.85,0.9
0.8,0.9,0.85,0.95
0.7,0.99,0.6,0.95
0.85,0.8,0.9,0.85
0.6,0.97,0.7,0.99
"""


def by_a_french_spreadsheet(text):
    return "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n")


@pytest.fixture
def manage(tmp_path):
    """Runs a real process whose database cannot be reached, and checks that it leaves no file."""

    def run(*arguments):
        before = set(tmp_path.iterdir())
        environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "gameserver.settings",
            "RINGHUNT_DATA": str(tmp_path / "data"),
            "DATABASE_URL": f"sqlite:///{tmp_path}/absent/db.sqlite3",
        }
        command = [sys.executable, MANAGE, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert set(tmp_path.iterdir()) == before
        return done

    return run


def call(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_fuse_reads_a_spreadsheets_files_without_a_site(manage, saved):
    votes, gold = saved(by_a_french_spreadsheet(VOTES)), saved(by_a_french_spreadsheet(GOLD), "g")
    done = manage("fuse", votes, "--gold", gold)
    header, *rows = csv.reader(done.stdout.splitlines())
    assert (done.returncode, done.stderr) == (0, "")
    assert header == ["task", "label", "p_positive", "votes"]
    assert [(row[0], row[1], row[3]) for row in rows] == [
        (f"t{task:02}", str(task % 2), "3") for task in range(24)
    ]
    assert 0.9 < float(rows[-1][2]) < 1


def test_error_rate_reads_a_spreadsheets_file_without_a_site(manage, saved):
    done = manage("error_rate", saved(by_a_french_spreadsheet(PLAYERS)), "--prior=0.22", "--json")
    found = json.loads(done.stdout)
    errors = [found[rule]["error"] for rule in ("map", "nmap", "amap")]
    assert errors == pytest.approx([0.016420958, 0.022666712, 0.018328334])
    assert found["nmap"]["bound"] == pytest.approx(0.312312, abs=1e-6)
    assert found["winner"] == "amap"
    assert found["calibrated"]["error"] > found["amap"]["error"]


def test_ids_are_printed_as_utf_8_in_any_locale(manage, saved, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "Иванова,1," in manage("fuse", saved("task,worker,label\nИванова,a,1\n")).stdout


def test_a_bad_file_ends_the_process_with_one_line_and_no_output(manage, saved):
    done = manage("fuse", saved(VOTES + "t1,w1,maybe\n").name)
    assert (done.returncode, done.stdout) == (1, "")
    (message,) = done.stderr.splitlines()
    assert message.startswith("CommandError: table.csv, line 74: the label 'maybe' is not 0 or 1")


def test_both_commands_say_beside_their_output_what_they_left_out(saved):
    gold = saved("task,label\n", "gold.csv")
    out, err = call("fuse", saved(VOTES + "t00,w9,n/a\n"), "--gold", gold)
    assert out == call("fuse", saved(VOTES))[0]
    assert "skipped 1 row" in err
    assert "gold.csv: the table is empty" in err
    players = saved("name,sensitivity,specificity\nann,.9,.8\nAverage,.9,.8\n")
    out, err = call("error_rate", players, "--prior=0.3", "--json")
    assert json.loads(out)["players"] == 1
    assert "line 3: left out the row 'Average'" in err


@pytest.mark.parametrize("rule", RULES)
def test_fuse_says_beside_its_output_that_it_is_uncalibrated(rule, saved):
    out, err = call("fuse", saved(VOTES), "--rule", rule.upper())
    assert [row["label"] for row in csv.DictReader(out.splitlines())] == ["0", "1"] * 12
    assert "uncalibrated" in err


def test_fuse_prints_only_a_header_for_no_votes_and_reports_unused_gold(saved):
    out, err = call("fuse", saved("task,worker,label\n"), "--gold", saved(GOLD, "gold.csv"))
    assert out == "task,label,p_positive,votes\n"
    assert "20 of the 20 gold tasks have no votes" in err


def test_without_estimates_nmap_is_map(saved):
    players = saved("sensitivity,specificity\n.9,.8\n.7,.95\n")
    found = json.loads(call("error_rate", players, "--prior=0.3", "--json")[0])
    assert found["nmap"] == found["map"]


def test_error_rate_plans_and_simulates_in_words_and_in_json(saved):
    arguments = "error_rate", saved(PLAYERS), "--prior=0.22", "--target=0.01", "--simulate=20000"
    text, found = call(*arguments)[0], json.loads(call(*arguments, "--json")[0])
    assert found["map"]["simulated"]["error"] == pytest.approx(0.0164, abs=0.002)
    assert f"MAP         {found['plan']['map']['voters']} (error" in text
    assert "Calibrated  out of reach" in text
    assert text.count("simulated: ") == 3


@pytest.mark.parametrize("option", ["--prior=22", "--prior=nan", "--target=0", "--simulate=0"])
def test_error_rate_refuses_impossible_options(option, saved):
    with pytest.raises(CommandError, match="must be"):
        call("error_rate", saved(PLAYERS), "--prior=0.5", option)


def test_a_reader_that_stops_early_gets_no_traceback(tmp_path):
    votes = tmp_path / "votes.csv"
    votes.write_text("task,worker,label\n" + "".join(f"{task},w,1\n" for task in range(20_000)))
    command = [sys.executable, MANAGE, "fuse", votes, "--rule", "majority"]

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as fuse:
        assert fuse.stdout.readline() == b"task,label,p_positive,votes\n"
        fuse.stdout.close()
        assert (fuse.stderr.read(), fuse.wait()) == (b"", 141)
