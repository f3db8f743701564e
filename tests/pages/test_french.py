"""The compiled French catalogues against their sources. None of this needs GNU gettext."""

import io
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po
from django.utils.translation import templatize

from tests.access_rules import stated
from tests.factories import client_for, make_user
from tests.pages.tour import make_tour
from tests.world import make_world

PROJECT = Path(__file__).parents[2]
CATALOGUES = PROJECT / "frontend" / "locale" / "fr" / "LC_MESSAGES"
PAGES = ("accounts", "clinic", "game", "layouts", "parts", "projects", "saving")
APPS = ["accounts", "consensus", "diagnosis", "game", "projects", "questions", "reports"]
APPS += ["saving", "slides", "stages"]
SOURCES = {
    "django": [
        "frontend/templates/*.html",
        *(f"frontend/templates/{part}/**/*.html" for part in PAGES),
        *(f"gameserver/{app}/**/*.py" for app in APPS),
        "gameserver/operations/sent_forms.py",
    ],
    "djangojs": ["frontend/static/js/**/*.js"],
}
FOR_ADMINS = ["accounts/models.py", "game/models/players.py", "fair_play/sanctions.py"]
KEYWORDS = DEFAULT_KEYWORDS | {"gettext_lazy": None, "gettext_noop": None, "ngettext_lazy": (1, 2)}
SAME_IN_FRENCH = {"English", "Français", "Menu", "Points", "Badges", "Date", "Minutes"}
SAME_IN_A_CLINIC = re.compile(
    r"P\. \w+|\d+ min|(\+ )?[Pp]arasites?|Console|Giemsa|Images|Panel|Patient|Urgent|Votes"
    # What the test's people typed.
    r"|(Patient )?PATIENT.*|Clinic \d+|\S+\.(png|jpg|org)( ·)?|admin|colleague|signer"
)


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
def test_every_string_outside_the_console_is_translated(domain):
    messages, french = wanted(domain), translations(domain, "po", read_po)
    assert len(messages) > 40
    assert [message for message in messages if message not in french] == []


@pytest.mark.parametrize("domain", SOURCES)
def test_the_compiled_catalogue_is_up_to_date(domain):
    assert translations(domain, "mo", read_mo) == translations(domain, "po", read_po)


@pytest.mark.parametrize("domain", SOURCES)
def test_a_translation_keeps_its_placeholders(domain):
    for english, french in translations(domain, "po", read_po).items():
        for pair in zip(english, french, strict=True):
            assert len({frozenset(re.findall(r"%\(\w+\).", form)) for form in pair}) == 1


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


def in_both_languages(*beginnings):
    """What an admin gets from each such address, in English and in French."""
    world = make_world()
    client = client_for(world.users["admin"])
    for who, methods, address, _ in stated(world):
        if "admin" in who and "GET" in methods and address.startswith(beginnings):
            answers = [client.get(address, headers={"Accept-Language": n}) for n in ("en", "fr")]
            if answers[0].status_code == 200:
                yield address, *answers


def test_no_page_of_a_clinic_has_words_that_escape_translation(db):
    escaped = {
        words: address
        for address, english, french in in_both_languages("/slides/", "/clinics/")
        for words in Words(english.text).found & Words(french.text).found
        if words not in SAME_IN_FRENCH and not SAME_IN_A_CLINIC.fullmatch(words)
    }
    assert escaped == {}


def test_the_console_is_wholly_english(db):
    pages = list(in_both_languages("/console/"))
    assert len(pages) > 10
    for address, english, french in pages:
        assert '<html lang="en"' in french.text
        assert Words(french.text).found == Words(english.text).found, address


def test_a_spreadsheet_and_a_version_are_the_same_in_any_language(db):
    compared = 0
    for address, english, french in in_both_languages("/api/v1/slides/", "/api/v1/clinics/"):
        if address.endswith((".csv", "dhis2.json")):
            assert french.content == english.content, address
            compared += 1
        elif re.fullmatch(r"/api/v1/slides/\d+/", address):
            assert french.json()["version"] == english.json()["version"]
            assert french.json()["result"]["headline"] == "Présence de parasites"
            compared += 1
    assert compared >= 6


def test_the_menus_choice_reaches_pages_scripts_and_the_api(db):
    client = client_for(make_user())

    client.post("/i18n/setlang/", {"language": "fr"}, format="multipart")

    assert 'src="/i18n/fr.js"' in client.get("/gate/").text
    assert '"Missed": "Manqu' in client.get("/i18n/fr.js").text
    assert "qualification" in client.post("/api/v1/frames/", {"mode": "play"}).json()["detail"]
