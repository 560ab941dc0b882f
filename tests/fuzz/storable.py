"""What is asked of everything that a reader or a mapper yields."""

from functools import cache
from pathlib import Path
from uuid import UUID

import msgspec

from beacon.core.config.settings import Capture, Config
from beacon.core.model.event import Event
from beacon.ingest.pipeline import Pipeline
from beacon.store.batch import Batch
from beacon.store.connection import empty_store
from beacon.store.merge import merge_batch

_PIPELINE = Pipeline(Capture())
_store = cache(empty_store)


def require_storable(items, *, stores):
    """Each passes the pipeline and has its columns' types. `stores` has DuckDB confirm that."""
    batch = Batch()
    for item in items:
        for clean in _PIPELINE.process(item):
            _require_types(clean)
            assert batch.add(clean), "an event is too large to store"
    if stores:
        _land(batch.stage())


def _require_types(item):
    fields = msgspec.structs.asdict(item)
    msgspec.convert(fields, type(item))
    msgspec.json.encode(item)
    assert all(abs(n) < 2**63 for n in fields.values() if type(n) is int), "a number is too large"
    if isinstance(item, Event):
        UUID(item.event_id), UUID(item.fact_id)


def _land(staged):
    database = _store()
    database.run("BEGIN")
    try:
        merge_batch(database, staged, Config())
        assert len(database.run("FROM events")) == staged.events
        database.run("FROM sessions")
    finally:
        database.run("ROLLBACK")
        Path(staged.path).unlink()
