"""Keep `internal.prices` filled with the rates of the models that the store has seen."""

from collections.abc import Collection, Mapping

from ..core.config.settings import Price
from ..core.model.prices import rates_of
from .database import Database


def price_models(
    database: Database, models: Collection[str], overrides: Mapping[str, Price]
) -> None:
    """Store the rates of new models. One with no price gets a row too, so it is looked up once."""
    if not models:
        return
    # The rates that an older Beacon stored have no tiers. A restored backup can bring them back.
    if database.run("SELECT 1 FROM internal.prices WHERE source IS NULL LIMIT 1"):
        reprice_models(database, overrides)
    new = sorted(set(models) - _priced(database))
    database.insert("internal.prices", [r for model in new for r in rates_of(model, overrides)])


def reprice_models(database: Database, overrides: Mapping[str, Price]) -> None:
    """Replace every model's stored rates with the current ones."""
    models, before = _priced(database), prices_hash(database)
    database.run("DELETE FROM internal.prices")
    price_models(database, models, overrides)
    if prices_hash(database) != before:
        database.next_revision()  # This tells the destinations that they have costs to correct.


def prices_hash(database: Database) -> str:
    """Return a value that changes whenever the stored prices do."""
    return database.value("SELECT coalesce(sum(hash(p)), 0)::VARCHAR FROM internal.prices AS p")


def _priced(database: Database) -> set[str]:
    """Return the models that have a row in `internal.prices`."""
    return {model for (model,) in database.run("SELECT DISTINCT model FROM internal.prices")}
