from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from gameserver.accounts import views
from gameserver.accounts.access import Anyone, SignedIn, open_to
from gameserver.accounts.forms import SignInForm

_sign_in = LoginView.as_view(template_name="accounts/login.html", authentication_form=SignInForm)

urlpatterns = [
    path("accounts/", views.account, name="account"),
    path("accounts/details/", views.change_details, name="account-details"),
    path("accounts/start/", views.landing, name="landing"),
    path("accounts/register/", views.register, name="register"),
    path("accounts/login/", open_to(Anyone)(_sign_in), name="login"),
    path("accounts/logout/", open_to(Anyone)(LogoutView.as_view()), name="logout"),
    path("accounts/invitation/<str:code>/", views.accept_invitation, name="invitation"),
    path(
        "accounts/password/",
        open_to(SignedIn)(views.PasswordChangeView.as_view()),
        name="password_change",
    ),
    path("accounts/reset/", views.request_reset, name="password_reset"),
    path(
        "accounts/reset/<uidb64>/<token>/",
        open_to(Anyone)(views.ResetConfirmView.as_view()),
        name="password_reset_confirm",
    ),
    path("accounts/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
]
