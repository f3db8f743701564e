"""Input that is too long, deep or large is refused at little cost, and with its cause."""

import json
import resource
from contextlib import contextmanager

import psutil
import pytest
from django.core.files.base import ContentFile
from drf_spectacular.generators import SchemaGenerator

from gameserver.accounts.tokens import issue_token
from gameserver.slides.models import Slide
from tests.factories import client_for, make_clinician
from tests.test_schema import operations_of, shape
from tests.world import make_world

pytestmark = pytest.mark.django_db

JSON = "application/json"


@contextmanager
def memory_capped(megabytes):
    """Allows this process that much more address space than it has now."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    cap = psutil.Process().memory_info().vms + megabytes * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def lists_in_requests():
    """Each list that the schema admits, as (method, path, field, how many lists it lies in)."""
    document = SchemaGenerator().get_schema(public=True)

    def fields(schema):
        name = schema.get("$ref", "").rpartition("/")[2]
        return document["components"]["schemas"].get(name, schema).get("properties", {})

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            bodies = operation.get("requestBody", {}).get("content", {})
            for body in bodies.values() if JSON in bodies else []:
                for name, field in fields(body["schema"]).items():
                    inner, depth = field, 0
                    while inner.get("type") == "array":
                        yield method.upper(), path, name, depth
                        inner, depth = inner["items"], depth + 1
                    kinds = [each.get("type") for each in fields(inner).values()]
                    assert "array" not in kinds, "A list in an object is not tried here."


def test_every_list_is_refused_by_its_length_before_its_items_are_checked():
    world = make_world()
    known, lists = operations_of(world), set(lists_in_requests())
    assert {"answers", "reviews", "holding", "species", "mailed"} <= {each[2] for each in lists}
    assert ("taps", 2) in {each[2:] for each in lists}
    for method, path, name, depth in lists:
        who, address = known[method, shape(path)]
        client = client_for(world.users["admin" if "admin" in who else "player"])
        items = json.dumps([0] * 1_200_000, separators=(",", ":"))
        body = f'{{"{name}": {"[" * depth}{items}{"]" * depth}}}'
        with memory_capped(150):
            answer = client.generic(method, address, body, JSON)
        assert answer.status_code == 400, (path, name)
        assert "no more than" in answer.json()[name][0], (path, name)


@pytest.mark.parametrize("address", ["/api/v1/auth/token/", "/api/v1/slides/", "/api/v1/frames/"])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("[" * 2000 + "]" * 2000, "levels deep"),
        ('{"a":' * 500 + "1" + "}" * 500, "levels deep"),
        ("[" * 1_000_000, "levels deep"),
        ('"\\ud800"', "half of a character"),
    ],
    ids=["deep", "just parsable", "unclosed", "surrogate"],
)
def test_json_that_python_cannot_handle_is_bad_input(address, value, cause):
    answer = client_for(make_clinician()).generic("POST", address, f'{{"mode": {value}}}', JSON)
    assert answer.status_code == 400
    assert cause in answer.json()["detail"]


@pytest.mark.parametrize("by_token", [True, False])
def test_a_request_past_a_limit_is_told_which(by_token, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 3
    user = make_clinician()
    client = client_for(None if by_token else user)
    if by_token:
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(user, 'Test')[1]}")
    for more, kind, cause in [
        ({"files": [ContentFile(b"x", "a.png") for _ in range(4)]}, "multipart", "most 3 files"),
        ({"stain": ["x"] * 1001}, "multipart", "most 1,000 fields"),
        ({"notes": "x" * 3_000_000}, "multipart", "most 2,621,440 bytes"),
        ({"notes": "x" * 3_000_000}, "json", "most 2,621,440 bytes"),
    ]:
        answer = client.post("/api/v1/slides/", {"accession": "A"} | more, format=kind)
        assert answer.status_code == 413
        assert cause in answer.json()["detail"]
    assert not Slide.objects.exists()


def test_a_page_says_that_a_form_was_too_large(client):
    answer = client.post("/accounts/login/", {"username": "x" * 3_000_000})
    assert answer.status_code == 413
    assert "at most 2,621,440 bytes" in answer.text


def test_an_endless_nickname_is_not_normalised(client):
    """Putting a run of accents in order takes time that grows with its square."""
    name = "a" + "\N{COMBINING ACUTE ACCENT}\N{COMBINING DOT BELOW}" * 500_000
    assert client.post("/accounts/login/", {"username": name, "password": "x"}).status_code == 200
