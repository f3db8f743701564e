"""Values that a generator seldom draws, in each field of each API operation and each page's form.

The other fields hold something valid, so that a value which passes its own check is used.
"""

import json
import re
from collections import Counter
from html.parser import HTMLParser
from itertools import product

import pytest
from django.core.cache import cache
from django.urls import resolve
from drf_spectacular.generators import SchemaGenerator

from tests.access_rules import stated
from tests.factories import PASSWORD, client_for
from tests.test_schema import operations_of, shape
from tests.world import make_world, undone

TEXTS = ["a\0b", "\u200b", "ﷺ" * 30, "a\r\nb"]
NUMBERS = ["NaN", "1e999", "-1", "0", str(2**31), str(10**30), "²"]
TIMES = ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "0001-01-01", "9999-12-31"]
ADDRESSES = ["http://[", "http://a..b/", "a@" + "é" * 70 + ".org", "a" * 300 + "@example.org"]
PLAIN = {"password": PASSWORD, "email": "new@example.org", "url": "https://lab.invalid/"}


def awkward(name, kind):
    if kind in ("integer", "number"):
        return NUMBERS
    if kind.startswith("date"):
        return TIMES
    return TEXTS + ADDRESSES if name in ("email", "url") else TEXTS


def client_of(world, who):
    roles = ("stranger", "player", "admin", "colleague", "expert")
    return client_for(world.users[next(each for each in roles if each in who)])


@pytest.fixture
def send(db):
    """Sends a request and undoes it. The test fails at its end if any gave a server error."""
    faults, statuses = [], Counter()

    def request(client, method, address, data, kind):
        client.raise_request_exception = False
        with undone():
            if method == "GET":
                answer = client.get(address, data)
            else:
                answer = getattr(client, method.lower())(address, data, format=kind)
        statuses[answer.status_code] += 1
        if answer.status_code >= 500:
            faults.append(f"{method} {address} {json.dumps(data):.300}: {answer.exc_info}"[:500])

    yield request
    cache.clear()  # The rate limits have been counting.
    assert not faults, "\n".join(faults)
    assert statuses[200] + statuses[201] + statuses[302] > 50, statuses  # They reached the views.


def test_no_value_breaks_the_api(send):
    world, document = make_world(), SchemaGenerator().get_schema(public=True)
    known = operations_of(world)

    def fields(schema):
        named = document["components"]["schemas"].get(schema.get("$ref", "").split("/")[-1], schema)
        return named.get("properties", {}), named.get("required", [])

    def plain(name, field):
        if "$ref" in field:
            return {name: plain(name, each) for name, each in fields(field)[0].items()}
        if field.get("type") == "array":
            return [plain(name, field["items"])]
        usual = {"integer": 1, "number": 1, "boolean": True}.get(field.get("type"), "text")
        special = PLAIN | {"code": world.ids["invitation_code"]} | world.ids
        return special.get(name, field.get("enum", [usual])[0])

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            who, address = known[method.upper(), shape(path)]
            client = client_for(world.users["admin" if "admin" in who else "player"])
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            each, required = fields(body["schema"]) if body else ({}, [])
            if method == "get":
                asked = operation.get("parameters", [])
                each = {one["name"]: one["schema"] for one in asked if one["in"] == "query"}
            base = {name: plain(name, each[name]) for name in required}
            for name, field in each.items():
                inner = field.get("items", field)
                kind = "date" if "date" in inner.get("format", "") else inner.get("type", "")
                for value in awkward(name, kind):
                    data = base | {name: value if inner is field else [value]}
                    send(client, method.upper(), address, data, "json")


def test_no_number_in_an_address_breaks_it(send):
    world = make_world()
    for who, methods, address, _ in stated(world):
        if who and (numbers := list(re.finditer(r"(?<=/)\d+(?=[/.])", address))):
            client = client_of(world, who)
            send(client, "GET", address, {}, "json")
            for number, method in product(numbers, methods):
                huge = f"{address[: number.start()]}{10**30}{address[number.end() :]}"
                send(client, method, huge, {}, "json")


class Forms(HTMLParser):
    """Each form of a page as (method, action, {name: value}, {name: type})."""

    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        said = dict(attributes)
        if tag == "form":
            self.found.append((said.get("method", "get").upper(), said.get("action"), {}, {}))
        elif tag in ("input", "textarea", "select") and self.found and said.get("name"):
            self._name, (*_, values, kinds) = said["name"], self.found[-1]
            usual = PLAIN.get(self._name, "text" if "required" in said else "")
            values.setdefault(self._name, said.get("value") or usual)
            kinds[self._name] = said.get("type", "text")
        elif tag == "option" and "selected" in said:
            self.found[-1][2][self._name] = said.get("value") or ""


def test_no_value_breaks_a_page(send):
    world, seen = make_world(), set()
    for who, methods, page, _ in stated(world):
        if page.startswith("/api/") or "GET" not in methods or not who:
            continue
        client = client_of(world, who)
        answer = client.get(page)
        if "html" not in answer.get("Content-Type", ""):
            continue
        for method, action, values, kinds in Forms(answer.text).found:
            address = (action or page).partition("?")[0]
            if (key := (method, resolve(address).route, *values)) in seen:
                continue
            seen.add(key)
            for name in values.keys() - {"csrfmiddlewaretoken"}:
                for value in awkward(name, kinds[name]):
                    send(client, method, address, values | {name: value}, "multipart")
    assert len(seen) > 20
