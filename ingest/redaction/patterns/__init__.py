"""The built-in patterns, as data. Each has an example that must match, and one that must not.

When a new pattern catches a secret that was stored before, see `core/model/redaction_version.py`.
"""

from . import commands, formats, labelled, vendors

PATTERNS = (*labelled.PATTERNS, *commands.PATTERNS, *formats.PATTERNS, *vendors.PATTERNS)
