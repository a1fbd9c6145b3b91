"""A case as one word, which can be pasted from a CI log into a shell on another machine."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import replace

from everypath.model.errors import CaseError
from everypath.search.storage import cases
from everypath.search.storage.cases import Case

_MAX_BYTES = 1 << 26


def encode(case: Case) -> str:
    text = cases.dumps(replace(case, directory=".", failure=replace(case.failure, message="")))
    return urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")


def decode(token: str) -> Case:
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(urlsafe_b64decode(token + "=="), _MAX_BYTES)
    except (ValueError, zlib.error):
        text = b""
    if not unpacker.eof:
        raise CaseError("this token is damaged or cut short. Paste the whole line.")
    return cases.loads(text)
