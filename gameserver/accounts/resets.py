"""Forgotten passwords."""

from axes.utils import reset as lift_lockout
from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.contrib.auth.views import PasswordResetConfirmView
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from fusion.identifiers import key_of
from gameserver.accounts import audit
from gameserver.accounts.mail import is_mail_working, site_link, try_to_mail
from gameserver.accounts.models import ResetRequest, User


def reset_link(user: User) -> str:
    uid = urlsafe_base64_encode(str(user.pk).encode())
    token = default_token_generator.make_token(user)
    return site_link(reverse("password_reset_confirm", args=[uid, token]))


def holder_of(uid: str, token: str) -> User | None:
    """Whose link has these last two parts, if it still works."""
    user = PasswordResetConfirmView().get_user(uid)
    if isinstance(user, User) and default_token_generator.check_token(user, token):
        return user
    return None


def request_reset(name: str) -> str:
    """Mail a link to the accounts with this nickname or address, or else leave it for an admin.

    Returns what to tell the asker. So that this reveals no account, it depends on whether the mail
    server answers, and never on what became of a message.
    """
    is_mailing = is_mail_working()
    matching = Q(nickname_key=key_of(name)) | (Q(email_key=key_of(name)) & ~Q(email_key=""))
    for user in User.objects.filter(matching, is_active=True, is_simulated=False):
        body = _(
            "Someone asked to reset the password of %(nickname)s on Ringhunt.\n\n"
            "If it was you, choose a new one here:\n%(link)s\n"
        ) % {"nickname": user.nickname, "link": reset_link(user)}
        if not (is_mailing and try_to_mail(user.email, _("Reset your Ringhunt password"), body)):
            ResetRequest.objects.update_or_create(user=user)
    if is_mailing:
        return _(
            "If the account has an e-mail address, look there for a link. "
            "If none comes in a few minutes, ask an admin, who can give you one."
        )
    if settings.SENDS_MAIL:
        return _("This site cannot send mail just now. Ask an admin, who can give you a link.")
    return _("This site sends no mail. Ask an admin, who now has a reset link for you.")


def waiting_resets() -> QuerySet[ResetRequest]:
    return ResetRequest.objects.select_related("user").order_by("-requested_at")


@transaction.atomic
def finish_reset(user: User) -> None:
    ResetRequest.objects.filter(user=user).delete()
    lift_lockout(username=user.nickname_key)
    audit.record(user, "password.reset", user)
