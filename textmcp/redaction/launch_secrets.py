"""This module collects the secrets that are known before an app starts."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from textmcp.core.stored_file import StoredFile
from textmcp.redaction.detection.config_files import in_file
from textmcp.redaction.detection.named_settings import in_command
from textmcp.redaction.detection.user_patterns import RedactPattern
from textmcp.redaction.secrets import MAX_VALUES, Secrets, variable_name
from textmcp.redaction.star_out import is_redacted


def learn_launch(
    secrets: Secrets,
    *,
    patterns: Iterable[str],
    environments: Iterable[Mapping[str, str]],
    commands: Iterable[Sequence[str]],
    files: Iterable[StoredFile],
) -> None:
    """Teach `secrets` the user's `redact` patterns, and the secret values in an app's settings.

    The values come from the app's environment variables, command lines and config files.
    """
    known = {pattern.text for pattern in secrets.patterns}
    secrets.patterns += [RedactPattern(text) for text in patterns if text not in known]
    for words in commands:
        found = [setting for setting in in_command(words) if not is_redacted(setting.value)]
        for setting in found:
            secrets.names.reserve(setting.value, variable_name(setting.name))
        secrets.learn_settings(found, " ".join(words))
    for variables in environments:
        secrets.learn_environment(variables)
    # Each known value slows every search. The rest are still redacted in their own files.
    room = MAX_VALUES
    for file in files:
        if found := [setting for _, setting in islice(in_file(file), room)]:
            secrets.learn_settings(found, file.data.decode(errors="replace"))
            room -= len(found)
