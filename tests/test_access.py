"""Every route of the project, by every method, as every kind of person."""

import pytest
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.urls import get_resolver

from gameserver.accounts.access import AccessMiddleware
from tests.access_rules import ITS_CLINIC, methods_of, stated
from tests.factories import client_for, make_admin
from tests.world import PATIENT, ROLES, make_world, undone

pytestmark = pytest.mark.django_db

# Where input is checked before ownership, an empty body would be refused for the wrong reason.
_BODIES = {
    "api/v1/frames/<uuid:key>/answer/": {"answers": ["healthy"] * 24},
    "api/v1/frames/<uuid:key>/marks/": {"answers": ["healthy"] * 24},
    "api/v1/slides/<int:id>/images/<int:image>/marks/": {"x": 64, "y": 64},
}
_TAKE_FILES = ("/files/", "/examples/", "/pictures/")


def all_routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern)
        if hasattr(entry, "url_patterns"):
            yield from all_routes(entry.url_patterns, route)
        else:
            yield route, entry.callback


def is_turned_away(response):
    to_sign_in = response.get("Location", "").startswith("/accounts/login/?next=")
    return to_sign_in or response.status_code in (401, 403, 404)


def test_every_route_has_a_stated_rule():
    ruled = {(route, each) for _, methods, _, route in stated(make_world()) for each in methods}
    existing = {(route, each) for route, view in all_routes() for each in methods_of(view)}
    assert existing - ruled == set(), "State who may use these in tests/access_rules.py."


# The admin reaches nearly every route, so one role is enough on the second database.
@pytest.mark.parametrize(
    "role",
    [pytest.param(role, marks=() if role == "admin" else pytest.mark.once) for role in ROLES],
)
def test_each_route_admits_those_that_its_rule_names_and_no_others(role):
    world = make_world()
    client = client_for(world.users[role])
    client.raise_request_exception = False
    session = {name: cookie.value for name, cookie in client.cookies.items()}
    wrong = []
    for who, methods, address, route in stated(world):
        answers = {}
        for method in methods:
            client.cookies.clear()
            client.cookies.load(session)
            with undone():
                answers[method] = _ask(client, method, address, route)
        taken = {method: each for method, each in answers.items() if each.status_code != 405}
        assert taken, f"{address} takes no method"
        for method, response in taken.items():
            expected = role in who
            # Anyone may read the invitation to a team or project, but joining needs an account.
            if (role, method) == ("stranger", "POST") and route.endswith("join/<slug:code>/"):
                expected = False
            if response.status_code >= 500 or is_turned_away(response) == expected:
                wrong.append(f"{method} {address} answered {response.status_code}")
            if PATIENT.encode() in response.getvalue() and role not in ITS_CLINIC:
                wrong.append(f"{method} {address} names the patient")
    assert wrong == []


def _ask(client, method, address, route):
    takes_json = address.startswith("/api/") and not address.endswith(_TAKE_FILES)
    send = getattr(client, method.lower())
    if method == "GET":
        return send(address)
    return send(address, _BODIES.get(route, {}), format="json" if takes_json else "multipart")


def test_a_page_that_states_no_rule_is_closed_even_to_an_admin(rf):
    request = rf.get("/")
    request.user = make_admin()
    with pytest.raises(PermissionDenied):
        AccessMiddleware(HttpResponse).process_view(request, lambda request: HttpResponse())
