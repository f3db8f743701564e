from django.urls import path

from gameserver.accounts import api

urlpatterns = [
    path("auth/register/", api.RegisterView.as_view()),
    path("auth/invitation/", api.AcceptInvitationView.as_view()),
    path("auth/token/", api.SignInView.as_view()),
    path("auth/reset/", api.ResetRequestView.as_view()),
    path("auth/password/", api.NewPasswordView.as_view()),
    path("account/", api.AccountView.as_view()),
    path("account/tokens/", api.TokensView.as_view()),
    path("account/tokens/<int:pk>/", api.TokenView.as_view()),
]
