"""Writing a file so that a failure leaves no half of it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from textmcp.errors import Code, TextmcpError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a free path, whose file takes the place of `target` if the block succeeds."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".textmcp-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            draft.replace(target)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise TextmcpError(Code.CANNOT_WRITE, f"Cannot write {target}: {reason}.") from error
