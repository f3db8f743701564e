"""Who may use each route. Names in braces are things of `world.make_world`."""

from django.urls import resolve

ANYONE = {"stranger", "player", "expert", "colleague", "outsider", "admin"}
SIGNED_IN = ANYONE - {"stranger"}
CLINICIANS = {"colleague", "outsider", "admin"}
ITS_CLINIC = {"colleague", "admin"}
ITS_READER = {"colleague"}
ITS_OWNER = {"player"}
ITS_MEMBERS = {"player", "expert", "admin"}
ITS_LEADER = {"player", "admin"}
ADMINS = {"admin"}
ITS_PROJECT = EXPERTS = {"expert", "admin"}
NOBODY = set()


def _rules(who, addresses, under=""):
    """An address that starts with a method and a colon states the rule for that method alone."""
    parts = (each.rpartition(":") for each in addresses.split())
    return [(who, method or None, under + address) for method, _, address in parts]


RULES = [
    *_rules(
        ANYONE,
        """
        /daily/  /daily/thin/  /api/v1/daily/  /api/v1/puzzles/{puzzle}/image/
        /api/v1/puzzles/{puzzle}/answer/
        """,
    ),
    *_rules(
        SIGNED_IN,
        """
        /summary/  /summary/{project}/  /practice/{project}/  /practice/{project}/exams/
        /api/v1/practice/ratings/
        """,
    ),
    *_rules(
        ITS_OWNER,  # Only the player has made their attempt at the puzzle.
        """
        /api/v1/puzzles/{puzzle}/tiles/0/  /api/v1/puzzles/{puzzle}/tiles/0/explanation/
        /api/v1/frames/{frame}/tiles/0/explanation/
        """,
    ),
    *_rules(
        EXPERTS,
        """
        /lessons/thin/  /lessons/{teaching}/  /api/v1/lessons/{teaching}/
        /api/v1/lessons/{teaching}/explanation/
        """,
    ),
    *_rules(
        ITS_MEMBERS,
        """
        /teams/{team}/name/  /assignments/{race}/  /assignments/{race}/sit/
        /assignments/{race}/board/
        """,
    ),
    *_rules(
        ITS_LEADER,
        """
        /teams/{team}/assignments/  /teams/{team}/gradebook.csv  /assignments/{race}/start/
        /assignments/{race}/delete/  /api/v1/assignments/{race}/tiles/0/
        /api/v1/assignments/{race}/tiles/0/explanation/
        """,
    ),
    *_rules({"expert"}, "/daily/{linked}/"),
    *_rules(NOBODY, "/lessons/{doubtful}/  /api/v1/lessons/{doubtful}/  /daily/unknown/"),
    *_rules(ANYONE, "/projects/{linked}/join/{project_code}/"),
    *_rules(
        SIGNED_IN,
        """
        /questions/{project}/  /questions/{project}/0/0.jpg  /gate/{project}/  /play/{project}/
        /practice/cells/{project}/  /api/v1/questions/  /api/v1/questions/{project}/
        /api/v1/questions/{project}/leaderboard/  /api/v1/projects/{linked}/join/
        """,
    ),
    *_rules(
        ITS_PROJECT,  # Nobody has followed the link to the second project.
        """
        /projects/  /projects/new/  /api/v1/projects/
        /questions/{linked}/  /questions/{linked}/0/0.jpg  /gate/{linked}/  /play/{linked}/
        /practice/cells/{linked}/  /practice/{linked}/  /summary/{linked}/
         /api/v1/questions/{linked}/
        /api/v1/questions/{linked}/leaderboard/
        """,
    ),
    *_rules(
        ITS_PROJECT,
        "/  /examples/  /pictures/  /settings/  /open/  /pause/  /link/  /delete/",
        under="/projects/{project}",
    ),
    *_rules(
        ITS_PROJECT,
        """
        /  /link/  /results/  /export.zip  /examples/  /examples/match/  /problems/  /pictures/
        /pictures/{picture}/  /pictures/{picture}/tile/
        """,
        under="/api/v1/projects/{project}",
    ),
    *_rules(NOBODY, "/api/v1/projects/{linked}/pictures/{picture}/tile/"),
    *_rules(ADMINS, "/allow-projects/  /disallow-projects/", under="/console/players/{player}"),
    *_rules(ITS_CLINIC, "/slides/{slide}/stages/  /api/v1/slides/{slide}/stages/"),
    *_rules(
        ANYONE,
        """
        /  /tutorial/  /guide/  /guide/ring/0.jpg  /hunt/  /hunt/drawn/0/  /teams/join/{team_code}/
        /manifest.webmanifest  /service-worker.js  /offline/  /i18n/en.js  /i18n/setlang/
        /healthz  /readyz  /api/schema/  /api/docs/
        /accounts/register/  /accounts/login/  /accounts/logout/  /accounts/reset/
        /accounts/invitation/{invitation_code}/  /accounts/reset/{reset_uid}/{reset_token}/
        /api/v1/auth/register/  /api/v1/auth/invitation/  /api/v1/auth/token/
        /api/v1/auth/reset/  /api/v1/auth/password/
        """,
    ),
    *_rules(
        SIGNED_IN,
        """
        /accounts/  /accounts/details/  /accounts/start/  /accounts/password/  /accounts/delete/
        /gate/  /play/  /leaderboard/  /leaderboard/teams/  /profile/  /teams/
        /practice/  /practice/cells/  /practice/exams/
        /api/v1/account/  /api/v1/account/tokens/  /api/v1/account/export/
        /api/v1/account/deletion/  /api/v1/gate/  /api/v1/frames/  /api/v1/progress/
        /api/v1/profile/  /api/v1/leaderboard/players/  /api/v1/leaderboard/teams/
        /api/v1/practice/  /api/v1/exams/  /api/v1/teams/  /api/v1/teams/join/
        """,
    ),
    *_rules(
        ITS_OWNER,
        """
        /accounts/tokens/{token}/revoke/  /api/v1/account/tokens/{token}/  /practice/exams/{exam}/
        /api/v1/frames/{frame}/image/  /api/v1/frames/{frame}/tiles/0/
        /api/v1/frames/{frame}/answer/  /api/v1/frames/{frame}/marks/
        """,
    ),
    *_rules(
        ITS_MEMBERS,  # The expert removes themselves, which is leaving.
        """
        /teams/{team}/  /teams/{team}/members/{expert}/remove/
        GET:/api/v1/teams/{team}/  /api/v1/teams/{team}/members/{expert}/
        """,
    ),
    *_rules(
        ITS_LEADER,
        """
        /teams/{team}/link/  /teams/{team}/close/  /teams/{team}/members/{player}/remove/
        DELETE:/api/v1/teams/{team}/  /api/v1/teams/{team}/link/
        /api/v1/teams/{team}/members/{player}/
        /teams/{team}/removed/{expert}/allow/  /api/v1/teams/{team}/removed/{expert}/
        """,
    ),
    *_rules(
        CLINICIANS, "/slides/  /slides/new/  /slides/new/tally/  /slides/scan/  /api/v1/slides/"
    ),
    *_rules(
        ITS_CLINIC,
        """
        /  /files/  /edit/  /delete/  /cells/  /cells/{cell}/  /fields/{field}/  /review/  /sign/
        /reports/1/  /images/  /images/{field}/remove/  /images/{field}/cut/  /tally/
        /images/move/  GET:/rechecks/
        """,
        under="/slides/{slide}",
    ),
    *_rules(
        ITS_CLINIC,
        """
        /  /files/  /images/  /images/{field}/picture/  /images/{field}/thumbnail/
        /images/{field}/marks/  /cells/  /cells/{cell}/  /cells/{cell}/tile/
        /cells/{cell}/surroundings/  /reviews/  /reports/  /reports/1/
        /images/{field}/check/  /images/{field}/move/
        /images/{field}/  /images/{field}/cut/  /cells.csv  /export.json  /fhir.json
        /tallies/  /films.csv
        """,
        under="/api/v1/slides/{slide}",
    ),
    *_rules(ITS_CLINIC, "/clinics/{clinic}/  /api/v1/clinics/{clinic}/settings/"),
    *_rules(ITS_CLINIC, "/register/  /returns/  /returns/2024-03/", under="/clinics/{clinic}"),
    *_rules(
        ITS_CLINIC,
        """
        /register.csv  /returns/2024-03/  /returns/2024-03/figures.csv  /returns/2024-03/dhis2.json
        """,
        under="/api/v1/clinics/{clinic}",
    ),
    *_rules(
        ADMINS,  # And the clinic's head: see tests/reports/test_staff.py.
        "/dhis2/  /staff/  /staff/{signer}/  /invitations/{invitation}/cancel/",
        under="/clinics/{clinic}",
    ),
    *_rules(ITS_CLINIC, "/quality/  /panels/{panel}/{colleague}/", under="/clinics/{clinic}"),
    *_rules(
        ADMINS,  # And the clinic's head: see tests/quality.
        """
        POST:/slides/{slide}/rechecks/  /clinics/{clinic}/quality/sample/
        /clinics/{clinic}/rechecks/{recheck}/cancel/  /clinics/{clinic}/panels/new/
        /clinics/{clinic}/panels/{panel}/
        """,
    ),
    *_rules(
        ITS_READER,
        """
        /rechecks/{recheck}/  /rechecks/{recheck}/cells/thin/  /rechecks/{recheck}/commit/
        /api/v1/rechecks/{recheck}/tallies/
        """,
    ),
    *_rules(ITS_CLINIC, "/api/v1/rechecks/{recheck}/cells/thin/0/"),
    *_rules(
        NOBODY,  # A slide of one's own is no way into the parts of another.
        """
        /slides/{other_slide}/cells/{cell}/  /slides/{other_slide}/fields/{field}/
        /slides/{other_slide}/reports/1/  /api/v1/slides/{other_slide}/reports/1/
        /api/v1/slides/{other_slide}/cells/{cell}/  /api/v1/slides/{other_slide}/cells/{cell}/tile/
        /api/v1/slides/{other_slide}/cells/{cell}/surroundings/
        /api/v1/slides/{other_slide}/images/{field}/picture/
        /api/v1/slides/{other_slide}/images/{field}/thumbnail/
        /api/v1/slides/{other_slide}/images/{field}/marks/
        /api/v1/slides/{other_slide}/images/{field}/
        /api/v1/slides/{other_slide}/images/{field}/cut/
        /api/v1/slides/{other_slide}/images/{field}/check/
        /api/v1/slides/{other_slide}/images/{field}/move/
        GET:/slides/{other_slide}/images/{field}/remove/
        GET:/slides/{other_slide}/images/{field}/cut/
        """,
    ),
    *_rules(ADMINS, "/metrics"),
    *_rules(
        ADMINS,
        """
        /  /failures/{failure}/retry/  /deliveries/{delivery}/retry/
        /diagnoses/  /accuracy/  /planner/  /surveillance/  /settings/  /exports/  /audit/
        /players/  /players/{player}/  /players/{player}/mark-expert/
        /players/{expert}/unmark-expert/  /players/{player}/suspend/
        /players/{player}/reinstate/  /players/{player}/withdraw/
        /machine/  /machine/train/  /machine/{model}/activate/  /machine/{model}/roll-back/
        /library/  /library/settle/  /library/nlm/
        /clinics/  /clinics/{clinic}/  /clinics/{clinic}/invite/  /clinics/{clinic}/webhook/
        /clinics/{clinic}/webhook/renew/  /clinics/{clinic}/webhook/remove/
        /invitations/{invitation}/cancel/  /clinicians/{signer}/remove/
        /accounts/  /accounts/{player}/reset/  /resets/{reset}/dismiss/
        """,
        under="/console",
    ),
    *_rules(
        ADMINS,
        """
        /overview/  /failures/  /failures/{failure}/retry/
        /deliveries/  /deliveries/{delivery}/retry/
        /players/  /players/{player}/  /players/{player}/sanctions/  /players/{player}/suspend/
        /players/{player}/reinstate/  /players/{player}/withdraw/  /players/{player}/reads.csv
        /experts/  /accuracy/  /planner/  /surveillance/  /surveillance.csv
        /machine/versions/  /machine/versions/{model}/activate/
        /machine/versions/{model}/roll-back/  /machine/train/  /machine/audits/
        /library/  /library/nlm/  /library/doubtful/  /library/{doubtful}/tile/
        /clinics/  /clinics/{clinic}/  /clinics/{clinic}/webhook/  /clinics/{clinic}/webhook/secret/
        /invitations/  /invitations/{invitation}/
        /accounts/  /accounts/{player}/reset/  /accounts/{signer}/clinic/
        /resets/  /resets/{reset}/
        /settings/  /audit/  /exports/votes.csv  /exports/gold.csv  /exports/tiles.zip
        """,
        under="/api/v1/console",
    ),
]


def methods_of(view):
    """A page does not say which methods it takes, so both are tried."""
    if not hasattr(view, "cls"):
        return ["GET", "POST"]
    return [m for m in ("GET", "POST", "PUT", "PATCH", "DELETE") if hasattr(view.cls, m.lower())]


def stated(world):
    """(who, methods, address, route) for each line of the rules."""
    for who, method, pattern in RULES:
        address = pattern.format(**world.ids)
        match = resolve(address)
        yield who, [method] if method else methods_of(match.func), address, match.route
