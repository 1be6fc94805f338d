"""The secrets that are known before an app starts."""

from collections.abc import Iterable, Mapping, Sequence

from textmcp.journal.model import StoredFile
from textmcp.redaction.patterns import RedactPattern
from textmcp.redaction.secrets import Secrets


def learn_launch(
    secrets: Secrets,
    *,
    patterns: Iterable[str],
    environments: Iterable[Mapping[str, str]],
    commands: Iterable[Sequence[str]],
    files: Iterable[StoredFile],
) -> None:
    """Teach `secrets` what the settings of an app and its services, and its fixture, hold."""
    known = {pattern.text for pattern in secrets.patterns}
    secrets.patterns += [RedactPattern(text) for text in patterns if text not in known]
    for variables in environments:
        secrets.learn_environment(variables)
