"""Dataclasses as versioned JSON, so that rows outlive the code that wrote them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Generic, TypeVar

import cattrs

T = TypeVar("T")
Values = dict[str, Any]

# An unknown key is an error. Otherwise a renamed field would quietly take its default.
_converter = cattrs.Converter(forbid_extra_keys=True)
_converter.register_unstructure_hook(datetime, datetime.isoformat)
_converter.register_structure_hook(datetime, lambda text, _kind: datetime.fromisoformat(text))


class StoredForm(Generic[T]):
    """How one dataclass is stored. Each upgrade turns one version's values into the next one's.

    To change a field at any depth, add an upgrade, and a payload to `tests/stored/payloads`.
    """

    def __init__(self, kind: type[T], *upgrades: Callable[[Values], Values]) -> None:
        self.kind, self.upgrades, self.version = kind, upgrades, len(upgrades) + 1

    def dump(self, value: T) -> Values:
        return {"version": self.version, **_converter.unstructure(value, self.kind)}

    def load(self, stored: Values) -> T:
        values = dict(stored)
        version = values.pop("version", 1)  # Release 1.0 stored no number.
        if version > self.version:
            raise ValueError(f"A later release stored this {self.kind.__name__}. Upgrade Ringhunt.")
        for upgrade in self.upgrades[version - 1 :]:
            values = upgrade(values)
        return _converter.structure(values, self.kind)
