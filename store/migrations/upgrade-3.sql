ALTER TABLE events ADD COLUMN prompt_kind VARCHAR;
ALTER TABLE events ADD COLUMN service_tier VARCHAR;
ALTER TABLE events ADD COLUMN inference_geo VARCHAR;
ALTER TABLE events ADD COLUMN web_searches BIGINT;
ALTER TABLE events ADD COLUMN is_total BOOLEAN DEFAULT false;
ALTER TABLE events ADD COLUMN reported_cost_usd DOUBLE;
ALTER TABLE events ADD COLUMN record_hash BIGINT;
ALTER TABLE events ADD COLUMN withdrawn VARCHAR;
ALTER TABLE events ADD COLUMN reader_version INTEGER;

ALTER TABLE internal.prices ADD COLUMN web_search DOUBLE;
ALTER TABLE internal.prices ADD COLUMN service_tier VARCHAR DEFAULT '';
ALTER TABLE internal.prices ADD COLUMN source VARCHAR;

ALTER TABLE internal.barred RENAME TO tombstones;
ALTER TABLE internal.uptakes RENAME TO brief_uses;
CREATE TABLE internal.uncovered (event_id UUID NOT NULL);
CREATE TABLE internal.copy_progress (revision BIGINT NOT NULL);
CREATE TABLE internal.traces (
    harness VARCHAR NOT NULL,
    trace_id VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL
);

UPDATE events SET prompt_kind = 'typed' WHERE action = 'prompt.submitted' AND NOT delegated;

-- Two rows in one place at one time show that a transcript was rewritten. Nothing says which of
-- that session's rows came from the bytes that are gone, so no later reader may withdraw any.
UPDATE events SET reader_version = 1
WHERE road = 0 AND (harness, session_id) NOT IN (
    SELECT (harness, session_id) FROM events
    WHERE road = 0 AND action <> 'session.handoff'
    GROUP BY harness, session_id, position, timestamp HAVING count(*) > 1
);
