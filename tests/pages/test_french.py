"""The compiled French catalogues against the players' sources. None of this needs GNU gettext."""

import io
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po
from django.utils.translation import templatize

from tests.factories import client_for, make_user
from tests.pages.tour import make_tour

PROJECT = Path(__file__).parents[2]
CATALOGUES = PROJECT / "frontend" / "locale" / "fr" / "LC_MESSAGES"
SOURCES = {
    "django": [
        "frontend/templates/*.html",
        *(f"frontend/templates/{part}/*.html" for part in ("accounts", "game", "layouts", "parts")),
        *(f"gameserver/{app}/**/*.py" for app in ("accounts", "game")),
        "gameserver/operations/sent_forms.py",
    ],
    "djangojs": ["frontend/static/js/game/*.js", "frontend/static/js/hunt/*.js"],
}
FOR_ADMINS = ["accounts/models.py", "game/models/*.py", "fair_play/sanctions.py"]
KEYWORDS = DEFAULT_KEYWORDS | {"gettext_lazy": None, "ngettext_lazy": (1, 2)}
SAME_IN_FRENCH = {"English", "Français", "Menu", "Points", "Badges", "Date", "Minutes"}


def messages_in(path):
    """Each message of a source file, as a tuple of its singular and any plural."""
    text = path.read_text()
    if path.suffix == ".html":
        text = re.sub(r"(?m)^ +", "", templatize(text))
    method = "javascript" if path.suffix == ".js" else "python"
    for _, message, *_ in extract(method, io.BytesIO(text.encode()), KEYWORDS):
        yield (message,) if isinstance(message, str) else message[:2]


def wanted(domain):
    paths = sorted(path for pattern in SOURCES[domain] for path in PROJECT.glob(pattern))
    paths = [path for path in paths if not any(map(path.match, FOR_ADMINS))]
    return [message for path in paths for message in messages_in(path)]


def forms(words):
    return (words,) if isinstance(words, str) else tuple(words)


def translations(domain, suffix, read):
    with (CATALOGUES / f"{domain}.{suffix}").open("rb") as file:
        entries = [entry for entry in read(file) if entry.id and not entry.fuzzy]
    return {forms(each.id): forms(each.string) for each in entries if all(forms(each.string))}


@pytest.mark.parametrize("domain", SOURCES)
def test_every_string_that_a_player_can_meet_is_translated(domain):
    messages, french = wanted(domain), translations(domain, "po", read_po)
    assert len(messages) > 40
    assert [message for message in messages if message not in french] == []


@pytest.mark.parametrize("domain", SOURCES)
def test_the_compiled_catalogue_is_up_to_date(domain):
    assert translations(domain, "mo", read_mo) == translations(domain, "po", read_po)


@pytest.mark.parametrize("domain", SOURCES)
def test_a_translation_keeps_its_placeholders(domain):
    for english, french in translations(domain, "po", read_po).items():
        assert len({frozenset(re.findall(r"%\(\w+\).", form)) for form in english + french}) == 1


class Words(HTMLParser):
    """What a page shows or says aloud."""

    def __init__(self, page):
        super().__init__()
        self.found = set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name in ("aria-label", "title", "alt", "placeholder", "data-confirm"):
                self.handle_data(value)

    def handle_data(self, data):
        if self.lasttag != "script" and re.search("[a-z]{2}", data.replace("Ringhunt", "")):
            self.found.add(data.strip())


def test_no_page_has_words_that_escape_translation(db):
    tour = make_tour()
    tour[make_user("003")] = ["/tutorial/", "/gate/", "/practice/cells/", "/teams/", "/profile/"]
    for user, paths in tour.items():
        client = client_for(user)
        for path in paths:
            english, french = (
                Words(client.get(path, headers={"Accept-Language": language}).text).found
                for language in ("en", "fr")
            )
            assert english & french <= SAME_IN_FRENCH, path


def test_the_menus_choice_reaches_pages_scripts_and_the_api(db):
    client = client_for(make_user())

    client.post("/i18n/setlang/", {"language": "fr"}, format="multipart")

    assert 'src="/i18n/fr.js"' in client.get("/gate/").text
    assert '"Missed": "Manqu' in client.get("/i18n/fr.js").text
    assert "qualification" in client.post("/api/v1/frames/", {"mode": "play"}).json()["detail"]
