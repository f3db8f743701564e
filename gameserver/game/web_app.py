"""What makes the game an installable app: manifest, service worker, offline page, translations."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe
from django.views.i18n import JavaScriptCatalog

from gameserver.accounts.access import Anyone, open_to

_STAGE_COLOUR = "#0b0c14"


@open_to(Anyone)
@require_safe
def manifest(request: HttpRequest) -> HttpResponse:
    icons = [
        {
            "src": static(f"img/app-{side}.png"),
            "sizes": f"{side}x{side}",
            "type": "image/png",
            "purpose": "any maskable",
        }
        for side in (192, 512)
    ]
    description = {
        "id": "/",
        "name": "Ringhunt",
        "description": _("Read blood, find malaria"),
        "start_url": "/play/",
        "scope": "/",
        "display": "standalone",
        "background_color": _STAGE_COLOUR,
        "theme_color": _STAGE_COLOUR,
        "icons": icons,
    }
    return JsonResponse(description, content_type="application/manifest+json")


@open_to(Anyone)
@require_safe
@cache_control(no_cache=True)
def service_worker(request: HttpRequest) -> HttpResponse:
    """Served from the root, because a worker controls only the pages below its own address."""
    script = settings.FRONTEND_DIR / "static" / "js" / "service-worker.js"
    return HttpResponse(script.read_bytes(), content_type="text/javascript")


@open_to(Anyone)
@require_safe
def offline(request: HttpRequest) -> HttpResponse:
    # Rendered without the request: the device keeps this page, so it must name nobody.
    return HttpResponse(render_to_string("game/offline.html"))


@open_to(Anyone)
@require_safe
@cache_control(public=True, max_age=60)
@gzip_page
@conditional_page
def script_translations(request: HttpRequest, language: str) -> HttpResponseBase:
    """The language is in the address so that a switch never meets a cached copy."""
    if language not in dict(settings.LANGUAGES):
        raise Http404
    with translation.override(language):
        return JavaScriptCatalog.as_view(packages=["gameserver.game"])(request)
