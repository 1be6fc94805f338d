"""This module limits where an app may write files, using Linux's Landlock sandbox.

It can allow only a few folders, or protect a few and allow the rest.

A process confines itself, for good, and all that it starts inherits that. The keeper's child does
it between fork and exec, so this module imports little. Reading and the network are not limited,
and Landlock has no say over a file's mode, owner, times and extended attributes.
"""

import ctypes
import errno
import os
import struct
import sys
from contextlib import suppress

# These system calls have the same numbers on x86-64, arm64 and nearly every other architecture.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION, RULE_PATH_BENEATH, PR_SET_NO_NEW_PRIVS = 1, 1, 38

# These rights and scopes are those of <linux/landlock.h>.
WRITE_FILE, REMOVE_DIR, REMOVE_FILE = 1 << 1, 1 << 4, 1 << 5
MAKE_CHAR, MAKE_DIR, MAKE_REG, MAKE_SOCK = 1 << 6, 1 << 7, 1 << 8, 1 << 9
MAKE_FIFO, MAKE_BLOCK, MAKE_SYM = 1 << 10, 1 << 11, 1 << 12
REFER, TRUNCATE, IOCTL_DEV = 1 << 13, 1 << 14, 1 << 15
SCOPE_ABSTRACT_UNIX_SOCKET, SCOPE_SIGNAL = 1 << 0, 1 << 1

# Each of these features came with that version of Landlock.
TRUNCATE_SINCE, IOCTL_DEV_SINCE, SCOPES_SINCE = 3, 5, 6

MAKE_FILES = MAKE_DIR | MAKE_REG | MAKE_SOCK | MAKE_FIFO | MAKE_SYM
CHANGE_FILES = WRITE_FILE | TRUNCATE | REMOVE_DIR | REMOVE_FILE | REFER | MAKE_FILES
# These are granted nowhere, since root could reach a whole disk through a new device file.
MAKE_DEVICES = MAKE_CHAR | MAKE_BLOCK
HARMLESS_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


class CannotConfine(Exception):
    """`CannotConfine` is raised when the system can't limit where an app writes.

    Its message is the reason, worded to follow "because" in an error.
    """


def why_unconfinable() -> str | None:
    """Return why this system cannot confine an app (limit where it writes), or None if it can.

    The reason completes the sentence "This system cannot confine the app, because ...".
    """
    try:
        landlock_version()
    except CannotConfine as cause:
        return str(cause)
    return None


def confine(folders: list[str], tty: str, protected: list[str]) -> None:
    """Let this process and its descendants write only under `folders` and to the terminal `tty`.

    If `protected` lists any folders, the limit applies only inside those, and writing in other
    folders stays allowed.
    """
    version = landlock_version()
    use_device = WRITE_FILE | (IOCTL_DEV if version >= IOCTL_DEV_SINCE else 0)
    scopes = SCOPE_ABSTRACT_UNIX_SOCKET | SCOPE_SIGNAL if version >= SCOPES_SINCE else 0
    grants = dict.fromkeys(folders, CHANGE_FILES)
    if protected:
        denied, scopes = CHANGE_FILES, 0
    else:
        denied = CHANGE_FILES | MAKE_DEVICES | use_device
        devices = filter(os.path.exists, (tty, "/dev/tty", *HARMLESS_DEVICES))
        grants |= dict.fromkeys(devices, use_device)
    # The fields are the rights to files that are denied unless granted, those to the network, and
    # the scopes. An older kernel accepts fields that it does not know as long as they are zero.
    rules = struct.pack("=QQQ", denied, 0, scopes)
    try:
        ruleset = _call("syscall", CREATE_RULESET, rules, len(rules), 0)
        for path, rights in grants.items():
            _grant(ruleset, path, rights)
        for path in _folders_beside(protected):
            with suppress(OSError):  # It may have gone since it was listed.
                _grant(ruleset, path, CHANGE_FILES)
        _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _call("syscall", RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
    except OSError as error:
        subject = f"{error.filename} cannot be opened" if error.filename else "Landlock failed"
        raise CannotConfine(f"{subject} ({error.strerror})") from None


def _folders_beside(paths: list[str]) -> list[str]:
    """Return the sibling folders of each of `paths`, and of each of their ancestors.

    Landlock rules can only allow access. So to protect `paths`, we allow writing in all of these.
    """
    split = [path.split("/") for path in paths]
    above = {"/".join(parts[:end]) or "/" for parts in split for end in range(1, len(parts))}
    return [
        entry.path
        for folder in above
        if os.access(folder, os.R_OK)
        for entry in os.scandir(folder)
        # A link might lead back to a protected folder.
        if entry.is_dir(follow_symlinks=False) and entry.path not in {*above, *paths}
    ]


def landlock_version() -> int:
    """Return the version of the kernel's Landlock, or raise if it cannot protect files."""
    if sys.platform != "linux":
        raise CannotConfine("that takes Landlock, which only Linux has")
    try:
        version = _call("syscall", CREATE_RULESET, 0, 0, ASK_VERSION)
    except OSError as error:
        causes = {
            errno.ENOSYS: "its kernel has no Landlock, or a sandbox hides it",
            errno.EOPNOTSUPP: "Landlock is not among the security modules that it booted with",
        }
        other = f"Landlock is not allowed here ({error.strerror})"
        raise CannotConfine(causes.get(error.errno or 0, other)) from None
    if version < TRUNCATE_SINCE:
        raise CannotConfine("before Linux 6.2, Landlock cannot stop a program from emptying a file")
    return version


def _grant(ruleset: int, path: str, rights: int) -> None:
    """Add a rule to a Landlock `ruleset` that allows `rights` on the file or folder tree `path`."""
    descriptor = os.open(path, os.O_PATH)
    try:
        rule = struct.pack("=Qi", rights, descriptor)
        _call("syscall", ADD_RULE, ruleset, RULE_PATH_BENEATH, rule, 0)
    finally:
        os.close(descriptor)


def _call(function: str, *arguments: int | bytes) -> int:
    """Call a function of the C library and return its result, or raise OSError if it fails."""
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result = int(getattr(ctypes.CDLL(None, use_errno=True), function)(*words))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
