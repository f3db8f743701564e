"""CSV files in which users' text cannot become a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import IO

from django.http import HttpResponse
from django.utils.http import content_disposition_header

# A spreadsheet set to another separator may also start a cell after a semicolon, tab or new line.
_BEFORE_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


def as_text(value: object) -> object:
    """An apostrophe makes a spreadsheet take a cell as text. Numbers stay numbers."""
    return _BEFORE_FORMULA.sub(r"\1'", value) if isinstance(value, str) else value


def csv_response(
    filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> HttpResponse:
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    response.write(codecs.BOM_UTF8)  # Without it, Excel garbles accented names.
    writer = csv.writer(response)
    writer.writerow(header)
    writer.writerows(map(as_text, row) for row in rows)
    return response


def write_table(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """For programs to read, so without a byte order mark."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, header))
    writer.writerows(map(as_text, row) for row in rows)
    text.detach()
