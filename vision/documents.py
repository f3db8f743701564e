"""Tell documents from images and zips of images. Standard library only.

A document's pictures are logos, signatures and examples, so none may be taken for a patient's.
"""

from collections.abc import Iterable

from vision.errors import Unusable

# Many formats are zips. Each is known by what lies at its top, whatever the file is called.
_ZIPPED = (
    ({"[content_types].xml", "word"}, "a Word document"),
    ({"[content_types].xml", "xl"}, "an Excel workbook"),
    ({"[content_types].xml", "ppt"}, "a PowerPoint presentation"),
    ({"[content_types].xml", "_rels"}, "an Office document"),
    ({"mimetype", "content.xml"}, "an OpenDocument file"),
    ({"meta-inf", "content.xml"}, "an OpenDocument file"),
    ({"mimetype", "meta-inf"}, "an e-book or other document"),
    ({"mimetype"}, "a document"),
    ({"index", "metadata", "preview.jpg"}, "a Pages, Numbers or Keynote document"),
)
_SIGNATURES = {
    b"%PDF-": "a PDF document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"{\\rtf": "an RTF document",
}


def refuse_zipped_document(names: Iterable[str]) -> None:
    """Raise `Unusable` if a zip with these entries is a document.

    >>> refuse_zipped_document(["slide/field-1.jpg"])  # It passes.
    """
    top = {name.replace("\\", "/").partition("/")[0].lower() for name in names}
    for parts, kind in _ZIPPED:
        if parts <= top:
            raise _refusal(kind)


def refuse_document(data: bytes) -> None:
    """Raise `Unusable` if the file begins as a document that is not a zip does.

    >>> try:
    ...     refuse_document(b"%PDF-1.7")
    ... except Unusable as refusal:
    ...     print("PDF" in str(refusal))
    True
    """
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise _refusal(kind)


def _refusal(kind: str) -> Unusable:
    return Unusable(f"This is {kind}, not an image. Send the photographs as files of their own.")
