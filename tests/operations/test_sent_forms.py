"""A form that a double click or a reload sends twice."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy, deepcopy
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from gameserver.accounts.models import Clinic, User
from gameserver.game.models import Team
from gameserver.operations.models import SentForm
from tests.factories import client_for, make_admin, make_user
from tests.pages.forms import OpenForm

PASSWORD = "a long and unusual phrase"


def twin_of(form):
    """The same form in the same browser, which will not see the answer to the original."""
    twin = copy(form)
    twin.client = Client(enforce_csrf_checks=True)
    twin.client.cookies, twin.values = deepcopy(form.client.cookies), dict(form.values)
    return twin


def sign_up_form():
    form = OpenForm(Client(enforce_csrf_checks=True), "/accounts/register/", having="username")
    passwords = {name: PASSWORD for name in form.values if "password" in name}
    form.values |= {"username": "ada", **passwords}
    return form


@pytest.mark.parametrize(("url", "model"), [("/console/clinics/", Clinic), ("/teams/", Team)])
def test_two_clicks_at_once_create_one_and_both_lead_to_it(transactional_db, url, model):
    form = OpenForm(client_for(make_admin()), url, having="name")

    def click(each):
        try:
            return each.send(name="North")
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(click, [twin_of(form), twin_of(form)]))

    assert {answer.url for answer in answers} == {f"{url}{model.objects.get(name='North').pk}/"}


def test_a_second_click_on_create_account_signs_in_to_the_new_account(db):
    first = sign_up_form()
    second = twin_of(first)

    assert first.send().url == second.send().url == "/gate/"
    assert second.client.session["_auth_user_id"] == str(User.objects.get(username="ada").pk)


@pytest.mark.parametrize("is_late", [False, True])
def test_the_same_form_signs_in_neither_another_browser_nor_later(db, is_late):
    first = sign_up_form()
    second = twin_of(first)
    first.send()
    if is_late:
        SentForm.objects.update(at=timezone.now() - timedelta(minutes=2))
    else:
        second.client.cookies["csrftoken"] = "x" * 32

    second.send()

    assert "_auth_user_id" not in second.client.session


def test_a_reload_makes_no_second_token_and_a_new_page_does(db):
    user = make_user()
    form = OpenForm(client_for(user), "/accounts/", having="name")
    reloaded = twin_of(form)
    assert 'id="secret"' in form.send(name="Lab").text

    page = reloaded.client.get(reloaded.send(name="Lab").url).text

    assert "had been sent before" in page
    assert user.tokens.count() == 1
    form.send(name="Lab")
    assert user.tokens.count() == 2


def test_a_form_that_was_sent_back_is_judged_anew(db):
    taken = Clinic.objects.create(name="North")
    form = OpenForm(client_for(make_admin()), "/console/clinics/", having="name")
    again = twin_of(form)
    assert form.send(name="North").status_code == 200

    taken.delete()

    assert again.send(name="North").status_code == 302
    assert Clinic.objects.filter(name="North").exists()
