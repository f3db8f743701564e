"""A monthly return as a DHIS2 data value set, for its `POST /api/dataValueSets`."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, User
from gameserver.refusal import Refused
from gameserver.reports.clinics import lock_clinic
from gameserver.reports.models import Dhis2Id
from gameserver.reports.records.returns import Return, figures
from gameserver.saving import versions
from gameserver.saving.versions import Fact


def headers() -> dict[str, str]:
    """The ids that stand once in a set, by DHIS2's names for them."""
    return {
        "orgUnit": _("Organisation unit"),
        "dataSet": _("Data set"),
        "attributeOptionCombo": _("Attribute option combination"),
    }


def ids_of(clinic: Clinic) -> dict[str, str]:
    return dict(Dhis2Id.objects.filter(clinic=clinic).values_list("name", "value"))


def id_facts(clinic: Clinic) -> list[Fact]:
    ids, labels = ids_of(clinic), headers() | {each.name: each.label for each in figures()}
    return [Fact(name, str(label), ids.get(name, "")) for name, label in labels.items()]


@transaction.atomic
def set_ids(actor: User, clinic: Clinic, version: str = "", **ids: str) -> None:
    versions.check(version, id_facts(lock_clinic(clinic)), ids)
    Dhis2Id.objects.filter(clinic=clinic).delete()
    Dhis2Id.objects.bulk_create(
        Dhis2Id(clinic=clinic, name=name, value=value) for name, value in ids.items() if value
    )
    audit.record(actor, "clinic.dhis2_changed", clinic)


def data_value_set(monthly: Return) -> dict[str, Any]:
    """Zeros are sent too, so that a corrected return overwrites the earlier figures."""
    ids = ids_of(monthly.clinic)
    if not ids:
        raise Refused(_("The clinic's head has not entered its DHIS2 ids yet."), "no_dhis2_ids")
    values = []
    for figure in figures():
        if figure.name in ids:
            element, _dot, combination = ids[figure.name].partition(".")
            values.append(
                {"dataElement": element, "value": str(monthly.count(**figure.groups))}
                | ({"categoryOptionCombo": combination} if combination else {})
            )
    named = {name: ids[name] for name in headers() if name in ids}
    return named | {"period": f"{monthly.month:%Y%m}", "dataValues": values}
