"""Log lines that cannot name a patient or give away a link."""

import copy
import logging
import traceback
from typing import Any

from django.db import InterfaceError, OperationalError

# These speak of disks and connections. Any other error's message may quote a row or an input.
_OUTAGES = (OSError, OperationalError, InterfaceError)


class DiscreetFormatter(logging.Formatter):
    """Gives a request's route in place of its path, and tracebacks without their messages."""

    def format(self, record: logging.LogRecord) -> str:
        record = copy.copy(record)
        record.exc_text = None  # Another handler may have left its own version.
        line = super().format(record)
        request: Any = getattr(record, "request", None)
        match = getattr(request, "resolver_match", None)
        # The path of an invitation, a reset or a shared report is its key.
        return line.replace(request.path, f"/{match.route}") if match else line

    def formatException(self, ei: Any) -> str:
        chain: list[BaseException] = []
        error = ei[1]
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return "\nwhich led to\n".join(_describe(each) for each in reversed(chain))


def _describe(error: BaseException) -> str:
    place = "".join(traceback.format_tb(error.__traceback__))
    cause = ": " + str(error).partition("\n")[0] if isinstance(error, _OUTAGES) else ""
    return f"{place}{type(error).__name__}{cause}"
