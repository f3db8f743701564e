"""Who may use a route. A route that states no rule is closed to everyone.

API views list a rule in `permission_classes`; pages are wrapped in `open_to(rule)`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from rest_framework.permissions import AllowAny, BasePermission
from rest_framework.request import Request

from gameserver.accounts.models import User

View = Callable[..., HttpResponseBase]

Anyone = AllowAny


class SignedIn(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.user, User) and self.admits(request.user)

    def admits(self, user: User) -> bool:
        return True


class Clinicians(SignedIn):
    """Clinicians and admins. Which slides each may see is for `slides.queries` to say."""

    def admits(self, user: User) -> bool:
        return user.is_clinician or user.is_admin


class Heads(SignedIn):
    """Heads of clinics, and admins."""

    def admits(self, user: User) -> bool:
        return user.may_manage


class Owners(SignedIn):
    """Those who may own projects, and admins."""

    def admits(self, user: User) -> bool:
        return user.may_own_projects or user.is_admin


class Admins(SignedIn):
    def admits(self, user: User) -> bool:
        return user.is_admin


class Nobody(SignedIn):
    def admits(self, user: User) -> bool:
        return False


def open_to(rule: type[BasePermission]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def page(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            return view(request, *args, **kwargs)

        page.rule = rule  # type: ignore[attr-defined]
        return page

    return decorate


def user_of(request: HttpRequest | Request) -> User:
    """The signed-in user, in a view whose rule has already turned strangers away."""
    if isinstance(request.user, AnonymousUser):
        raise PermissionDenied
    return request.user


def require_signer(user: User) -> None:
    """For what a microscopist may see, but not do."""
    if not user.may_sign:
        raise PermissionDenied


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: Any, view: Any, *_: Any) -> HttpResponseBase | None:
        if hasattr(view, "cls"):  # DRF applies the rule itself, after reading the token.
            return None
        if getattr(view, "rule", Nobody)().has_permission(request, view):
            return None
        if request.user.is_authenticated:
            raise PermissionDenied
        return redirect_to_login(request.get_full_path())
