import re

from django.db import connection

from tests.factories import make_slide
from tests.game.playing import play, post_answers, post_frame, work

GROWING = re.compile(
    "game_(vote|frame|framescore|day|standing|player)|cells_(cell|tile|queuedcell)"
    "|diagnosis_diagnosis|slides_slidecell"
)


def tables_read_whole(sql, parameters):
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL enable_seqscan = off")  # Then it scans only if it must.
            cursor.execute(f"EXPLAIN {sql}", parameters)
        else:
            cursor.execute(f"EXPLAIN QUERY PLAN {sql}", parameters)
        plan = "\n".join(row[-1] for row in cursor.fetchall())
    # The partial index holds only the cells that are waiting to be admitted.
    scanned = re.findall(r"(?:Seq Scan on|SCAN) (\w+)\b(?!.* cells_to_admit)", plan)
    aliases = {alias: table for table, alias in re.findall(r'"(\w+)" ([A-Z]\d+)\b', sql)}
    return [name for name in scanned if GROWING.fullmatch(aliases.get(name, name))]


def test_play_its_workers_and_the_leaderboards_scan_no_table_that_grows(ana, api):
    make_slide(infected=2, healthy=30)
    play(ana)
    work()
    statements = []

    def record(execute, sql, parameters, many, context):
        if sql.startswith(("SELECT", "UPDATE", "DELETE")):
            statements.append((sql, parameters))
        return execute(sql, parameters, many, context)

    with connection.execute_wrapper(record):
        frame = post_frame(api).json()
        api.get(frame["image"])
        post_answers(api, frame["id"])
        work()
        for path in ("progress", "profile", "leaderboard/players", "leaderboard/teams"):
            assert api.get(f"/api/v1/{path}/").status_code == 200

    assert tables_read_whole('SELECT 1 FROM "game_vote" WHERE "answer" = %s', ["unsure"])
    assert [sql for sql, parameters in statements if tables_read_whole(sql, parameters)] == []
