from django.contrib.auth import authenticate
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts import forms, invitations, personal, registering, resets, tokens
from gameserver.accounts.access import Anyone, SignedIn, user_of
from gameserver.accounts.models import ApiToken, User
from gameserver.accounts.rates import ResetRate, SignUpRate
from gameserver.rest.http import RefusalSerializer, require_valid, validated


class AccountSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = [
            *("id", "username", "first_name", "last_name", "email"),
            *("role", "clinic", "is_expert"),
        ]


class DetailsSerializer(serializers.Serializer):
    first_name = serializers.CharField(max_length=150, allow_blank=True)
    last_name = serializers.CharField(max_length=150, allow_blank=True)
    email = serializers.EmailField(max_length=254, allow_blank=True)
    password = serializers.CharField(
        max_length=200, trim_whitespace=False, help_text="Needed to change the e-mail address."
    )


class CredentialsSerializer(serializers.Serializer):
    username = serializers.CharField(max_length=150, help_text="The nickname.")
    password = serializers.CharField(max_length=200, trim_whitespace=False)


class RegistrationSerializer(CredentialsSerializer):
    email = serializers.EmailField(required=False, allow_blank=True)


class AcceptanceSerializer(CredentialsSerializer):
    code = serializers.CharField(help_text="The last part of the invitation's link.")
    first_name = serializers.CharField(max_length=150, required=False, allow_blank=True)
    last_name = serializers.CharField(max_length=150, required=False, allow_blank=True)


class SignInSerializer(CredentialsSerializer):
    name = serializers.CharField(max_length=80, default="API", help_text="Names the new token.")


class SignedInSerializer(serializers.Serializer):
    token = serializers.CharField(help_text="Shown once. Send as `Authorization: Bearer TOKEN`.")
    account = AccountSerializer()


class ResetRequestSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=254, help_text="A nickname or an e-mail address.")


class AdviceSerializer(serializers.Serializer):
    detail = serializers.CharField(help_text="Whether to look for mail or to ask an admin.")


class NewPasswordSerializer(serializers.Serializer):
    uid = serializers.CharField(max_length=30, help_text="The reset link's last part but one.")
    token = serializers.CharField(max_length=80, help_text="Its last part.")
    password = serializers.CharField(max_length=200, trim_whitespace=False)


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "created_at"]


def _signed_in(user: User, token_name: str = "API") -> Response:
    body = {"token": tokens.issue_token(user, token_name)[1], "account": user}
    return Response(SignedInSerializer(body).data, status.HTTP_201_CREATED)


def _signed_in_or(*refusals: int) -> dict[int, type[serializers.Serializer]]:
    return {201: SignedInSerializer} | dict.fromkeys(refusals, RefusalSerializer)


class _PublicView(APIView):
    authentication_classes = []
    permission_classes = [Anyone]


class RegisterView(_PublicView):
    throttle_classes = [SignUpRate]

    @extend_schema(request=RegistrationSerializer, responses=_signed_in_or(409))
    def post(self, request: Request) -> Response:
        """Create a player's account."""
        form = forms.RegisterForm(validated(RegistrationSerializer, request.data))
        require_valid(form)
        return _signed_in(registering.register(form.save(commit=False)))


class AcceptInvitationView(_PublicView):
    @extend_schema(request=AcceptanceSerializer, responses=_signed_in_or(404, 409, 429))
    def post(self, request: Request) -> Response:
        """Join a clinic, with a new account or with the nickname and password of one's own."""
        data = validated(AcceptanceSerializer, request.data)
        invitation = invitations.find_invitation(data["code"])
        if invitation is None:
            raise NotFound(_("This invitation is no longer valid"))
        if owner := forms.owner_of(request._request, data["username"], data["password"]):
            name = {part: data[part] for part in forms.NameForm.base_fields if data.get(part)}
            return _signed_in(invitations.accept_invitation(invitation, owner, **name))
        form = forms.InvitationForm(data)
        form.needs_name = False  # Release 1.0 asked for none.
        require_valid(form)
        return _signed_in(invitations.accept_invitation(invitation, form.save(commit=False)))


class SignInView(_PublicView):
    @extend_schema(request=SignInSerializer, responses=_signed_in_or(403, 429))
    def post(self, request: Request) -> Response:
        """Exchange a password for a token. Five wrong passwords lock the name out for a while."""
        data = validated(SignInSerializer, request.data)
        user = authenticate(request._request, username=data["username"], password=data["password"])
        if user is None:
            raise PermissionDenied(_("That nickname and password do not match."))
        return _signed_in(user, data["name"])


class ResetRequestView(_PublicView):
    throttle_classes = [ResetRate]

    @extend_schema(request=ResetRequestSerializer, responses={202: AdviceSerializer})
    def post(self, request: Request) -> Response:
        """Ask for a password reset link. The answer is the same whether the account exists."""
        advice = resets.request_reset(validated(ResetRequestSerializer, request.data)["name"])
        return Response({"detail": advice}, status.HTTP_202_ACCEPTED)


class NewPasswordView(_PublicView):
    @extend_schema(request=NewPasswordSerializer, responses={204: None, 404: RefusalSerializer})
    def post(self, request: Request) -> Response:
        """Choose a new password, with a reset link. The link works once."""
        data = validated(NewPasswordSerializer, request.data)
        user = resets.holder_of(data["uid"], data["token"])
        if user is None:
            raise NotFound
        try:
            validate_password(data["password"], user)
        except ValidationError as error:
            raise serializers.ValidationError({"password": error.messages}) from error
        user.set_password(data["password"])
        user.save(update_fields=["password"])
        resets.finish_reset(user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class AccountView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses=AccountSerializer)
    def get(self, request: Request) -> Response:
        """Who is signed in."""
        return Response(AccountSerializer(user_of(request)).data)

    @extend_schema(
        request=DetailsSerializer, responses={200: AccountSerializer, 429: RefusalSerializer}
    )
    def patch(self, request: Request) -> Response:
        """Change your name or e-mail address."""
        user, sent = user_of(request), validated(DetailsSerializer, request.data, partial=True)
        form = forms.DetailsForm(request._request, user, forms.DetailsForm.values_of(user) | sent)
        require_valid(form)
        personal.change_details(user, **form.cleaned_data)
        return self.get(request)


class TokensView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses=TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Your tokens, without their secrets."""
        return Response(TokenSerializer(user_of(request).tokens.order_by("pk"), many=True).data)


class TokenView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Revoke a token."""
        user = user_of(request)
        tokens.revoke_token(user, get_object_or_404(user.tokens, pk=pk))
        return Response(status=status.HTTP_204_NO_CONTENT)
