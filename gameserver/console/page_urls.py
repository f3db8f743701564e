from django.urls import URLPattern, path

from gameserver.accounts.access import View
from gameserver.console.views import clinics, machine, managing, players, watching


def _page(route: str, view: View, name: str, **arguments: object) -> URLPattern:
    return path(f"console/{route}", view, arguments, f"console-{name}")


urlpatterns = [
    _page("", watching.home, "overview"),
    _page("failures/<int:id>/retry/", watching.retry_work, "retry-work"),
    _page("deliveries/<int:id>/retry/", watching.retry_delivery, "retry-delivery"),
    _page("diagnoses/", watching.diagnoses, "diagnoses"),
    _page("accuracy/", watching.accuracy, "accuracy"),
    _page("planner/", watching.plan, "planner"),
    _page("surveillance/", watching.positivity, "surveillance"),
    _page("players/", players.ranking, "players"),
    _page("players/<int:id>/", players.player, "player"),
    _page("players/<int:id>/mark-expert/", players.set_expert, "mark", is_expert=True),
    _page("players/<int:id>/unmark-expert/", players.set_expert, "unmark", is_expert=False),
    _page("players/<int:id>/allow-projects/", players.allow_projects, "allow", may_own=True),
    _page("players/<int:id>/disallow-projects/", players.allow_projects, "disallow", may_own=False),
    _page("players/<int:id>/suspend/", players.suspend, "suspend"),
    _page("players/<int:id>/reinstate/", players.reinstate, "reinstate"),
    _page("players/<int:id>/withdraw/", players.withdraw, "withdraw"),
    _page("machine/", machine.machine, "machine"),
    _page("machine/train/", machine.train, "train"),
    _page("machine/<int:id>/activate/", machine.activate, "activate"),
    _page("machine/<int:id>/roll-back/", machine.roll_back, "roll-back"),
    _page("library/", machine.pools, "library"),
    _page("library/nlm/", machine.fetch_library, "fetch-library"),
    _page("library/settle/", machine.settle_doubts, "settle"),
    _page("clinics/", clinics.index, "clinics"),
    _page("clinics/<int:id>/", clinics.clinic, "clinic"),
    _page("clinics/<int:id>/invite/", clinics.invite, "invite"),
    _page("clinics/<int:id>/webhook/", clinics.set_webhook, "set-webhook"),
    _page("clinics/<int:id>/webhook/renew/", clinics.renew_secret, "renew-secret"),
    _page("clinics/<int:id>/webhook/remove/", clinics.remove_webhook, "remove-webhook"),
    _page("invitations/<int:id>/cancel/", clinics.cancel_invitation, "cancel-invitation"),
    _page("clinicians/<int:id>/remove/", clinics.remove_clinician, "remove-clinician"),
    _page("accounts/", managing.accounts, "accounts"),
    _page("accounts/<int:id>/reset/", managing.open_reset, "open-reset"),
    _page("resets/<int:id>/dismiss/", managing.dismiss_reset, "dismiss-reset"),
    _page("settings/", managing.settings, "settings"),
    _page("exports/", managing.downloads, "exports"),
    _page("audit/", managing.audit, "audit"),
]
