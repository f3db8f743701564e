from playwright.sync_api import expect

from gameserver.accounts import invitations
from tests.browser.conftest import PHONE
from tests.factories import PASSWORD, make_admin, make_clinic, make_player


def test_a_player_follows_an_invitation_and_then_corrects_their_details(open_page):
    invitation = invitations.invite(make_admin(), make_clinic(name="Hill Post"), "lab@example.org")
    make_player("émile")
    page = open_page(device=PHONE)
    page.goto(invitations.invitation_link(invitation))
    page.get_by_role("link", name="I already have an account").click()
    page.get_by_label("Nickname").fill("Émile")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Last name").fill("Okoye")
    page.get_by_role("button", name="Join as émile").dblclick()
    page.wait_for_url("**/slides/")

    page.goto("/accounts/")
    page.get_by_role("link", name="Change your name or e-mail").click()
    page.get_by_label("First name").fill("Émile")
    page.get_by_label("E-mail").fill("emile@example.org")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Enter your password to change the address.")).to_be_visible()
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".facts")).to_contain_text("Émile Okoye")
    expect(page.locator(".facts")).to_contain_text("emile@example.org")
