"""Restricting files and directories to their owner's account."""

import os
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

# The SIDs of Everyone, Authenticated Users and Users.
_WINDOWS_PUBLIC_GROUPS = ("*S-1-1-0", "*S-1-5-11", "*S-1-5-32-545")


def restrict_to_owner(path: Path) -> None:
    """Clear the group and other permission bits of `path`, where the file system allows it.

    Links and sticky directories such as /tmp are shared on purpose, and stay unchanged.
    """
    with suppress(OSError):  # Absent, on a read-only volume, or owned by another account.
        mode = path.lstat().st_mode
        if mode & 0o077 and not mode & stat.S_ISVTX and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(mode) & ~0o077)


def restrict_directory_to_owner(directory: Path) -> None:
    """Like `restrict_to_owner`; on Windows, set an ACL that the directory's contents inherit."""
    if sys.platform == "win32":
        with suppress(OSError):
            icacls = Path(os.environ["SYSTEMROOT"], "System32", "icacls.exe")
            grant = ["/inheritance:r", "/grant:r", f"{os.getlogin()}:(OI)(CI)F"]
            subprocess.run(
                [icacls, directory, *grant, "/remove:g", *_WINDOWS_PUBLIC_GROUPS],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                creationflags=subprocess.CREATE_NO_WINDOW,
            )
    else:
        restrict_to_owner(directory)
