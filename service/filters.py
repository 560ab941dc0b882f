"""Compiles the `filter` of a sink or a destination."""

from contextlib import suppress
from functools import cache

from ..core.config.destinations import Forward, Sink
from ..core.config.lines import place_of
from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.fs.layout import config_path
from ..rules.expression import condition_sql
from ..rules.syntax import ExpressionError

_condition_sql = cache(condition_sql)


def filter_sql(owner: Sink | Forward) -> str:
    """Return the filter as a condition on `events`, or raise an error that names its line."""
    source = owner.filter or "true"
    try:
        return _condition_sql(source)
    except ExpressionError as error:
        raise filter_error(owner, str(error), source[: error.offset]) from None


def filter_error(owner: Sink | Forward, cause: str, preceding: str = "") -> BeaconError:
    config, place = load_config(), str(config_path())
    for keys, tables in ((["alerts", "sinks"], config.alerts.sinks), (["forward"], config.forward)):
        with suppress(ValueError):
            place = place_of([*keys, str(tables.index(owner)), "filter"], preceding)
    ending = "" if cause.endswith((".", "?")) else "."
    return BeaconError(f"its filter at {place} is wrong, so nothing is sent: {cause}{ending}")
