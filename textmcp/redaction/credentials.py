"""What gives a secret away: the name that it goes by, or its own shape."""

import re
from collections.abc import Iterator
from pathlib import Path

_SURE_NAME = re.compile(
    r"SECRET|TOKEN(?!IZ)|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY|_(PASS|PWD)$",
    re.IGNORECASE,
)
_LIKELY_NAME = re.compile(r"(^|_)(KEY|PASS|AUTH|PAT|DSN|COOKIE)($|_)", re.IGNORECASE)
_WORD = re.compile(r"[a-z]{1,12}")
CREDENTIAL_HEADER = re.compile(r"auth|cookie|token|secret|key|session|signature", re.IGNORECASE)

# Each begins with literal text, which the regex engine finds at the speed of a plain search.
# Where there is a group, only the group is secret.
_TOKENS = tuple(
    map(
        re.compile,
        (
            r"g(?:h[pousr]_[A-Za-z0-9]{30,}|ithub_pat_\w{30,}|lpat-[\w-]{20,})",
            r"sk-(?<!\wsk-)(?=[\w-]{0,200}\d)[\w-]{20,}",
            r"k_(?<=[sr]k_)(?:live|test)_(\w{16,})",
            r"xox[abeprs]-[\w-]{10,}",
            r"A(?:[KS]IA[A-Z0-9]{16}|Iza[\w-]{35})",
            r"npm_[A-Za-z0-9]{36}",
            r"pypi-Ag[\w-]{30,}",
            r"hf_[A-Za-z0-9]{30,}",
            r"eyJ(?<![\w-]eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
            r"Bearer ([\w.~+/=-]{16,})",
            r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@",
        ),
    )
)
KEY_OPENING = "-----BEGIN "
# A pager or an editor puts line numbers and borders between the lines of a key.
_PRIVATE_KEY = re.compile(
    KEY_OPENING + r"[A-Z ]{0,20}PRIVATE KEY[A-Z ]*-----(.{0,8000}?)(?:-----END|\Z)", re.DOTALL
)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]+=+")


def is_secret_variable(name: str, value: str) -> bool:
    is_likely = _LIKELY_NAME.search(name) and not _WORD.fullmatch(value)  # not SORT_KEY=filename
    return bool(_SURE_NAME.search(name) or is_likely) and not _names_a_file(value)


def token_spans(text: str) -> Iterator[tuple[int, int]]:
    for shape in _TOKENS:
        for found in shape.finditer(text):
            yield found.span(shape.groups)
    for key in _PRIVATE_KEY.finditer(text):
        yield from (line.span() for line in _BASE64.finditer(text, *key.span(1)))


def _names_a_file(value: str) -> bool:
    try:
        return value.startswith("/") and Path(value).exists()
    except OSError:
        return False
