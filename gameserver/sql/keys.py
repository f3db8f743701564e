"""Columns by which names are compared and searched.

SQLite knows the case of ASCII letters only, and PostgreSQL goes by its locale. So each name's key
is worked out in Python and stored beside it: filter on `nickname_key=key_of(text)`, or on
`search_key__contains=search_key_of(text)`, and never with `iexact` or `icontains`.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from django.db import models, transaction

from fusion.identifiers import key_of, search_key_of

Row = TypeVar("Row", bound=models.Model)

_BATCH = 200


class KeyField(models.TextField):
    """The key of the fields named in `of`, worked out whenever its row is written."""

    def __init__(self, *, of: Sequence[str]) -> None:
        self.of = list(of)
        super().__init__(default="", editable=False)

    def deconstruct(self) -> Any:
        name, path, _arguments, _options = super().deconstruct()
        return name, path, [], {"of": self.of}

    def fold(self, text: str) -> str:
        return key_of(text)

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        key = self.fold(" ".join(getattr(model_instance, name) for name in self.of))
        setattr(model_instance, self.attname, key)
        return key


class SearchKeyField(KeyField):
    def fold(self, text: str) -> str:
        return search_key_of(text)


class KeyedQuerySet(models.QuerySet[Row]):
    def update(self, **values: Any) -> int:
        if not _keys_of(self.model, values):
            return super().update(**values)
        with transaction.atomic(self.db):
            ids = list(self.values_list("pk", flat=True))  # The change may end their matching.
            count = super().update(**values)
            fill_keys(self.model._base_manager.using(self.db).filter(pk__in=ids))
        return count


class Keyed(models.Model):
    """A model whose keys follow their fields through a partial `save` and an `update` too."""

    objects = KeyedQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if names := options.get("update_fields"):
            options["update_fields"] = [*names, *_keys_of(type(self), names)]
        super().save(**options)


class NamesakeField(models.PositiveSmallIntegerField):
    """0, except where a row shares its key with older ones, as release 1.0 allowed.

    A constraint on the key and this number keeps those rows and admits no more.
    """

    def __init__(self) -> None:
        super().__init__(default=0, editable=False)

    def deconstruct(self) -> Any:
        name, path, _arguments, _options = super().deconstruct()
        return name, path, [], {}


def is_taken(row: models.Model, key: str, name: str) -> bool:
    """Whether another row has this name. A row may always keep the key that it has."""
    wanted = key_of(name)
    if row.pk and getattr(row, key) == wanted:
        return False
    return type(row)._base_manager.filter(**{key: wanted}).exists()


def fill_keys(rows: models.QuerySet[Any], unique: str = "") -> None:
    """Work out every key of these rows, and number those that share the key named `unique`."""
    keys = [field for field in rows.model._meta.fields if isinstance(field, KeyField)]
    names = [key.name for key in keys] + (["namesake"] if unique else [])
    earlier: Counter[str] = Counter()
    batch = list(rows.order_by("pk")[:_BATCH])
    while batch:
        for row in batch:
            for key in keys:
                key.pre_save(row, add=False)
            if unique:
                row.namesake = earlier[getattr(row, unique)]
                earlier[getattr(row, unique)] += 1
        rows.bulk_update(batch, names)
        batch = list(rows.filter(pk__gt=batch[-1].pk).order_by("pk")[:_BATCH])


def _keys_of(model: type[models.Model], changed: Collection[str]) -> list[str]:
    keys = (field for field in model._meta.fields if isinstance(field, KeyField))
    return [key.name for key in keys if any(name in changed for name in key.of)]
