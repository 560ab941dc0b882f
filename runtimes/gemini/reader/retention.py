"""Read from the user's settings how long Gemini CLI keeps a session."""

import re
from pathlib import Path

from ....core import log
from ....core.model.decoding import BAD_DATA, as_object, decode
from ...base.documents import read_whole

_DAYS_IN = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}


def retention_days(root: Path, default: float) -> float | None:
    """Return the age in days at which a session is deleted, or None if deleting is turned off."""
    try:
        settings = as_object(decode(read_whole(root / "settings.json", 1 << 20)))
    except (OSError, *BAD_DATA) as error:
        log.debug("skipped %s: %s", root / "settings.json", type(error).__name__)
        return default
    retention = as_object(as_object(settings.get("general")).get("sessionRetention"))
    if retention.get("enabled") is False:
        return None
    age = re.fullmatch(r"([0-9]{1,4})([hdwm])", str(retention.get("maxAge")))
    return int(age[1]) * _DAYS_IN[age[2]] if age else default
