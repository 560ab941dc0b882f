"""Names the account that Beacon runs as."""

import os
import pwd


def account_name() -> str | None:
    """Return the account's name, or None if it has none, as can happen in a container.

    `getpass.getuser` is not used, since it believes variables that anyone can set.
    """
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return None
