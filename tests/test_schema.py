"""The OpenAPI schema is valid and true, and no input that it suggests breaks the API."""

import os
import re

import pytest
import schemathesis
from django.core.cache import cache
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from gameserver.accounts.tokens import issue_token
from tests.access_rules import NOBODY, stated
from tests.factories import client_for
from tests.world import make_world, undone

# Of valid input, and as many of invalid, for each operation. Raise it for a deeper search.
EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", "4"))


@pytest.fixture(scope="module")
def document():
    return SchemaGenerator().get_schema(public=True)


def shape(path):
    """What a route and its path in the schema have in common."""
    return re.sub(r"<[^>]+>|{[^}]+}", "*", path.lstrip("/"))


def operations_of(world):
    """For each API operation, by (method, shape): who may use it, and a real address."""
    found = {}
    for who, methods, address, route in stated(world):
        if address.startswith("/api/v1/") and who != NOBODY:
            for method in methods:
                found.setdefault((method, shape(route)), (who, address))
    return found


def test_the_schema_is_valid_and_is_made_without_warnings():
    GENERATOR_STATS.reset()
    validate_schema(SchemaGenerator().get_schema(public=True))
    assert not GENERATOR_STATS


def test_the_public_schema_lists_every_operation_and_says_which_need_a_sign_in(db):
    paths = client_for().get("/api/schema/?format=json").json()["paths"]
    documented = {
        (method.upper(), shape(path)): operation["security"]
        for path, operations in paths.items()
        for method, operation in operations.items()
    }
    sign_ins = [{"token": []}, {"cookieAuth": []}]

    def security(path, who):
        if path.startswith(("api/v1/daily/", "api/v1/puzzles/")):  # With an account or without.
            return [*sign_ins, {}]
        return [{}] if "stranger" in who else sign_ins

    assert documented == {
        (method, path): security(path, who)
        for (method, path), (who, _) in operations_of(make_world()).items()
    }


@pytest.fixture
def application(db):
    """The real WSGI application, kept from closing the connection that holds the test's data."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)
    cache.clear()  # The rate limits have been counting.


def generated_cases(operation):
    cases = []
    takes_input = len(operation.body) or len(operation.query) or len(operation.headers)
    for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:

        @seed(0)
        @settings(
            max_examples=EXAMPLES if takes_input else 1,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def collect(case):
            cases.append(case)

        try:
            collect()
        except Unsatisfiable:
            assert mode == GenerationMode.NEGATIVE  # Free text has no invalid form.
    return cases


def path_parameters(operation, address):
    """The real things, and then each in turn replaced by an id that no database can hold."""
    steps = zip(operation.path.split("/"), address.split("/"), strict=True)
    real = {step[1:-1]: value for step, value in steps if step.startswith("{")}
    return [real, *(real | {name: str(10**30)} for name, value in real.items() if value.isdigit())]


def fault_in(case, application, headers):
    """The answer's status, and what is wrong with it if anything is."""
    with undone():
        response = case.call(app=application, headers=headers)
    if response.status_code >= 500:
        return response.status_code, "a server error"
    # A body of the wrong kind is turned away by the framework, before any operation is reached.
    if response.status_code != 415:
        try:
            checks = [status_code_conformance, response_schema_conformance]
            case.validate_response(response, checks=checks)
        except BaseExceptionGroup as failures:
            return response.status_code, str(failures.exceptions[0])[:400]
    return response.status_code, None


def test_no_generated_request_gives_any_role_a_server_error_or_an_undocumented_answer(
    application, document
):
    world = make_world()
    signed_in = {
        role: {"Authorization": f"Bearer {issue_token(user, 'Test')[1]}"} if user else {}
        for role, user in world.users.items()
    }
    schema = schemathesis.openapi.from_dict(document)
    schema.app = application
    schema.config.generation.update(with_security_parameters=False)
    known, faults, succeeded = operations_of(world), {}, set()
    for operation in (each.ok() for each in schema.get_all_operations()):
        key = operation.method.upper(), shape(operation.path)
        (who, address), cases = known[key], generated_cases(operation)
        real, *absent = path_parameters(operation, address)
        trials = [(case, real) for case in cases] + [(cases[0], each) for each in absent]
        for role, headers in signed_in.items():
            # Someone who is turned away never gets as far as the input.
            for case, parameters in trials if role in who else trials[:1]:
                case.path_parameters = parameters
                status, fault = fault_in(case, application, headers)
                if status < 300:
                    succeeded.add(key)
                if fault:
                    sent = f"{case.formatted_path} {case.query} {case.body!r:.300}"
                    faults[key, status] = f"{role}: {case.method} {sent} gave {status}: {fault}"
    assert not faults, "\n".join(faults.values())
    # The requests did reach the views: every read, at least, was answered.
    assert {key for key in known if key[0] == "GET"} <= succeeded
