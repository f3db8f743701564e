"""The errors that any endpoint can give, added to the OpenAPI schema in one place."""

from typing import Any

from drf_spectacular import openapi

_DETAIL = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
_BY_FIELD = {"type": "object", "additionalProperties": {}}


class AutoSchema(openapi.AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation is None:
            return None
        places = {parameter["in"] for parameter in operation.get("parameters", [])}
        errors: list[tuple[str, str, dict[str, Any]]] = []
        if "requestBody" in operation or "query" in places:
            errors.append(("400", "Bad input: the messages are listed by field.", _BY_FIELD))
        if "requestBody" in operation:
            errors.append(("413", "Too large a body, or too many files.", _DETAIL))
        if {} not in operation["security"]:
            errors.append(("401", "Not signed in.", _DETAIL))
            errors.append(("403", "Not open to this account.", _DETAIL))
        if "path" in places or getattr(self.view, "pagination_class", None):
            errors.append(("404", "There is none, or it is not yours to see.", _DETAIL))
        if self.method == "POST" and getattr(self.view, "throttle_classes", None):
            errors.append(("429", "Too many requests.", _DETAIL))
        for code, meaning, body in errors:
            content = {"application/json": {"schema": body}}
            operation["responses"].setdefault(code, {"description": meaning, "content": content})
        return operation
