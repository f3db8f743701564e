"""API tokens: `Authorization: Bearer rh_…`."""

import hashlib
import secrets
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from gameserver.accounts import audit
from gameserver.accounts.models import ApiToken, User
from gameserver.sql.statements import Select


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def issue_token(user: User, name: str) -> tuple[ApiToken, str]:
    secret = f"rh_{secrets.token_urlsafe(32)}"
    token = ApiToken.objects.create(user=user, name=name, digest=_digest(secret))
    audit.record(user, "token.issued", token)
    return token, secret


@transaction.atomic
def revoke_token(actor: User, token: ApiToken) -> None:
    audit.record(actor, "token.revoked", token)
    token.delete()


_holders = Select(
    User, "WHERE id = (SELECT user_id FROM accounts_apitoken WHERE digest = :digest) AND is_active"
)


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if holders := _holders(digest=_digest(key)):
            return holders[0], None
        raise AuthenticationFailed(_("This token is unknown or has been revoked."))


class _TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
