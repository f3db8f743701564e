from django.http import HttpRequest, JsonResponse

from gameserver.accounts.access import Anyone, open_to


@open_to(Anyone)
def health(request: HttpRequest) -> JsonResponse:
    """The process is alive."""
    return JsonResponse({"status": "ok"})
