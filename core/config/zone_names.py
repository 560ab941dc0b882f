"""Finds a time zone by its name."""

from datetime import UTC, tzinfo

from ..errors import BeaconError


def zone_named(name: str) -> tzinfo:
    """Return the zone with an IANA name, in any case, or this machine's for `local`."""
    wanted = name.strip().lower().replace(" ", "_")
    if wanted == "utc":
        return UTC
    import zoneinfo

    if wanted == "local":
        return _local_zone()
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        names = {each.lower(): each for each in zoneinfo.available_timezones()}
    if wanted in names:
        return zoneinfo.ZoneInfo(names[wanted])
    from difflib import get_close_matches

    cities = sorted(key for key in names if key.endswith(f"/{wanted}"))
    advice = "Give a name such as Europe/Paris, or UTC, or local."
    if nearest := cities or get_close_matches(wanted, names, n=1):
        advice = f'Did you mean "{names[nearest[0]]}"?'
    raise BeaconError(f'"{name}" is not a time zone. {advice}')


def _local_zone() -> tzinfo:
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError, OSError) as error:
        raise BeaconError(
            f"cannot tell this machine's time zone: {error.args[-1]} "
            "Name the zone instead, as in Europe/Paris."
        ) from None
