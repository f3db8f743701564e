"""A frame costs the same however large the site has grown."""

import re
from contextlib import closing, contextmanager

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from gameserver.accounts.tokens import issue_token
from gameserver.game.crowd import refit
from gameserver.game.models import Frame, Vote
from gameserver.jobs.owed import backlog, receive
from gameserver.sql.statements import Statement, together
from tests.factories import client_for, make_player, make_slide
from tests.game.playing import answers_of, play, post_answers, post_frame, work

GROWING = re.compile(
    "game_(vote|frame|framescore|day|standing|player|skill)|cells_(cell|tile|queuedcell)"
    "|diagnosis_diagnosis|slides_slidecell"
)
NO_PLAN = ("SAVEPOINT", "RELEASE")
WORKERS = ("game.weigh", "diagnosis.fuse", "diagnosis.sum_up", "game.score")
INDEXES = """SELECT indexrelid::regclass::text, indrelid::regclass::text,
    pg_get_indexdef(indexrelid, 1, false) FROM pg_index"""
# Until the test's transaction ends, the planner takes the growing tables for large ones.
PRETEND_LARGE = """DELETE FROM pg_statistic; UPDATE pg_class SET relpages = 2, reltuples = 100000
    WHERE relname ~ %(tables)s
    OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid::regclass::text ~ %(tables)s)"""
# Partial indexes that hold only the few rows for which work is owed.
SMALL = ("cells_to_admit",)


def read_whole_by_postgres(sql, parameters):
    with closing(connection.connection.cursor()) as cursor:
        cursor.execute(INDEXES)
        indexes = {name: rest for name, *rest in cursor.fetchall()}
        sent, steps = cursor.mogrify(sql, parameters).decode(), []
        for each in re.split(r"; (?=EXECUTE|PREPARE|DEALLOCATE)", sent):
            if not each.startswith(("PREPARE", "DEALLOCATE")):
                cursor.execute(f"EXPLAIN (FORMAT JSON) {each}")
                steps.append((cursor.fetchone()[0][0]["Plan"], False))
    for step, is_limited in steps:
        is_limit = step["Node Type"] == "Limit"
        steps += [(below, is_limit) for below in step.get("Plans", ())]
        if step["Node Type"] == "Seq Scan":
            yield step["Relation Name"]
        elif (index := step.get("Index Name")) and index not in SMALL:
            table, first_column = indexes[index]
            takes_its_end = is_limited and "Filter" not in step
            is_sought = re.search(rf"\({first_column}\b", step.get("Index Cond", ""))
            if not (is_sought or takes_its_end):
                yield table


def read_whole_by_sqlite(sql, parameters):
    with closing(connection.create_cursor()) as cursor:
        cursor.execute(f"EXPLAIN QUERY PLAN {sql}", parameters)
        plan = [row[-1] for row in cursor.fetchall() if not row[-1].endswith(SMALL)]
    aliases = {alias: table for table, alias in re.findall(r'(\w+_\w+)"? (?:AS )?(\w+)', sql)}
    for name in re.findall(r"^SCAN (\w+)", "\n".join(plan), re.MULTILINE):
        yield aliases.get(name, name)


@contextmanager
def scans():
    """Gives each statement that runs, with the growing tables that its plan reads whole."""
    found, read_whole = [], read_whole_by_sqlite
    if connection.vendor == "postgresql":
        read_whole = read_whole_by_postgres
        with connection.cursor() as cursor:  # Then it reads a small table whole only if it must.
            for step in ("seqscan", "hashjoin", "mergejoin", "material"):
                cursor.execute(f"SET LOCAL enable_{step} = off")
            cursor.execute(PRETEND_LARGE, {"tables": f"^({GROWING.pattern})$"})
            cursor.execute("DISCARD PLANS")

    def examine(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        if not sql.startswith(NO_PLAN):
            found.append((sql, list(filter(GROWING.fullmatch, read_whole(sql, parameters)))))
        return result

    with connection.execute_wrapper(examine):
        yield found


def answer_and_deal(client, key, answers):
    body = {"answers": answers, "next": {"with_jpeg": True}}
    return client.post(f"/api/v1/frames/{key}/answer/", body).json()["next"]["id"]


def test_a_scan_is_noticed_however_its_statement_is_sent(db):
    by_answer = Statement("SELECT id FROM game_vote AS vote WHERE answer = :answer ORDER BY id")
    with scans() as found:
        list(Vote.objects.filter(answer="unsure"))
        by_answer(answer="unsure")
        by_answer(answer="healthy")
        with together():
            Statement("UPDATE game_vote SET answer = 'unsure' WHERE answer = 'healthy'")()
            Statement("SELECT 1")()
    assert [tables for _, tables in found if tables] == [["game_vote"]] * 4


def test_play_its_workers_and_the_leaderboards_scan_no_table_that_grows(ana, api):
    make_slide(infected=2, healthy=30)
    play(ana)
    work()
    refit()  # A refit reads every player, and earlier tests' vote numbers could make one due.

    with scans() as found:
        frame = post_frame(api).json()
        api.get(frame["image"])
        key = answer_and_deal(api, frame["id"], answers_of(Frame.objects.get(key=frame["id"])))
        post_answers(api, key)
        work()
        for path in ("progress", "profile", "leaderboard/players", "leaderboard/teams"):
            assert api.get(f"/api/v1/{path}/").status_code == 200

    assert len(found) > 90
    assert [(sql, tables) for sql, tables in found if tables] == []


@pytest.mark.parametrize("players", [1, 6])
def test_frames_cost_a_bounded_number_of_statements_workers_included(library, players):
    make_slide(infected=2, healthy=60 * players)
    seats = []
    for user in (make_player() for _ in range(players)):
        play(user, players)
        client = client_for()
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(user, 'Test')[1]}")
        frame = Frame.objects.get(key=post_frame(client).json()["id"])
        seats.append((client, frame.key, answers_of(frame)))
    work()

    def count(action, *arguments):
        with CaptureQueriesContext(connection) as queries:
            action(*arguments)
        return sum(not query["sql"].startswith(NO_PLAN) for query in queries)

    assert max(count(answer_and_deal, *seat) for seat in seats) <= 18
    assert sum(count(receive, task) for task in WORKERS) <= 60 + players
    assert not any(backlog()[task] for task in WORKERS)
