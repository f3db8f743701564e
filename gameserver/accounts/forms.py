from typing import Any

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.forms import AuthenticationForm, UsernameField
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import User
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


class InvitationForm(_NewAccountForm):
    class Meta:
        model = User
        fields = ["first_name", "last_name", "username"]
        help_texts = {"last_name": _("Your name appears on the reports that you sign.")}


class ResetRequestForm(forms.Form):
    name = forms.CharField(label=_("Nickname or e-mail"), max_length=254)


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What will use this token?"), max_length=80)
