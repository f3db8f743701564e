from typing import Any

from django import forms
from django.contrib.auth import authenticate, password_validation
from django.contrib.auth.forms import AuthenticationForm, UsernameField
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from fusion.identifiers import tidy
from gameserver.accounts.models import User
from gameserver.accounts.personal import is_on_record
from gameserver.sql.keys import is_taken


class SignInForm(AuthenticationForm):
    username = UsernameField(
        label=_("Nickname"), max_length=150, widget=forms.TextInput({"autofocus": True})
    )
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": _("That nickname and password do not match.")
    }


class _NewAccountForm(forms.ModelForm):
    username = UsernameField(
        label=_("Nickname"),
        max_length=30,
        validators=[UnicodeUsernameValidator(message=_("Use letters, digits and . _ - only."))],
        help_text=_("You sign in with it, and other players see it."),
    )
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        max_length=200,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("At least 8 characters."),
    )

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if is_taken(self.instance, "nickname_key", name):
            raise forms.ValidationError(_("That nickname is taken."))
        return name

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        named = User(username=self.cleaned_data.get("username", ""))
        password_validation.validate_password(password, named)
        return password

    def save(self, commit: bool = True) -> Any:
        self.instance.set_password(self.cleaned_data["password"])
        return super().save(commit)


class RegisterForm(_NewAccountForm):
    field_order = ["username", "password"]

    class Meta:
        model = User
        fields = ["username", "email"]
        labels = {"email": _("E-mail (optional)")}
        help_texts = {"email": _("Used only to reset a forgotten password.")}


class NameForm(forms.Form):
    """Some people have only one name, so either part is enough."""

    first_name = forms.CharField(label=_("First name"), max_length=150, required=False)
    last_name = forms.CharField(
        label=_("Last name"),
        max_length=150,
        required=False,
        help_text=_("Your name appears on the reports that you sign."),
    )
    needs_name = True

    def clean(self) -> dict[str, Any] | None:
        parts = [self.cleaned_data.get(part) for part in NameForm.base_fields]
        if self.needs_name and None not in parts and not tidy("".join(map(str, parts))):
            self.add_error("last_name", _("Enter your name."))
        return super().clean()


class InvitationForm(NameForm, _NewAccountForm):
    class Meta:
        model = User
        fields = ["first_name", "last_name", "username"]


class DetailsForm(NameForm):
    email = forms.EmailField(label=_("E-mail"), max_length=254, required=False)
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        max_length=200,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
        help_text=_("Needed only to change the address, since a reset link goes there."),
    )

    def __init__(self, request: HttpRequest, user: User, data: Any) -> None:
        super().__init__(data, initial=self.values_of(user))
        self._request, self._user = request, user
        is_named = is_on_record(user)
        self.needs_name = is_named and bool(user.get_full_name())
        if not is_named:
            self.fields["last_name"].help_text = _("Optional. Other players never see your name.")

    @staticmethod
    def values_of(user: User) -> dict[str, str]:
        return {name: getattr(user, name) for name in ("first_name", "last_name", "email")}

    def clean(self) -> dict[str, Any] | None:
        password = self.cleaned_data.pop("password", "")
        if self.cleaned_data.get("email", self._user.email) != self._user.email:
            if not password:
                self.add_error("password", _("Enter your password to change the address."))
            elif owner_of(self._request, self._user.username, password) != self._user:
                self.add_error("password", _("That is not your password."))
        return super().clean()


def owner_of(request: HttpRequest, nickname: str, password: str) -> User | None:
    """The account that these open. A wrong password for one counts toward its lock-out."""
    try:
        nickname = SignInForm.base_fields["username"].clean(nickname)
    except forms.ValidationError:
        return None
    if not is_taken(User(), "nickname_key", nickname):
        return None
    return authenticate(request, username=nickname, password=password)


class ResetRequestForm(forms.Form):
    name = forms.CharField(label=_("Nickname or e-mail"), max_length=254)


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What will use this token?"), max_length=80)
