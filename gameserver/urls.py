from django.urls import include, path
from django.views.i18n import set_language
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from gameserver.accounts.access import Anyone, open_to

_APPS = ["accounts", "game", "reports", "projects", "console"]
handler400 = "gameserver.rest.limits.bad_request"

urlpatterns = [
    *(path("api/v1/", include(f"gameserver.{app}.api_urls")) for app in _APPS),
    path("api/v1/", include("gameserver.consensus.api")),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    path("i18n/setlang/", open_to(Anyone)(set_language), name="set_language"),
    *(path("", include(f"gameserver.{app}.page_urls")) for app in _APPS),
    path("", include("gameserver.consensus.page_urls")),
    path("", include("gameserver.operations.urls")),
]
