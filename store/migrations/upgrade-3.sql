ALTER TABLE events ADD COLUMN prompt_kind VARCHAR;
ALTER TABLE events ADD COLUMN service_tier VARCHAR;
ALTER TABLE events ADD COLUMN inference_geo VARCHAR;
ALTER TABLE events ADD COLUMN web_searches BIGINT;
ALTER TABLE events ADD COLUMN is_total BOOLEAN DEFAULT false;
ALTER TABLE events ADD COLUMN reported_cost_usd DOUBLE;
ALTER TABLE events ADD COLUMN record_hash BIGINT;
ALTER TABLE events ADD COLUMN withdrawn VARCHAR;
ALTER TABLE events ADD COLUMN reader_version INTEGER;
ALTER TABLE events ADD COLUMN evidence VARCHAR;
ALTER TABLE events ADD COLUMN kind VARCHAR;
ALTER TABLE events ADD COLUMN project VARCHAR;
ALTER TABLE events ADD COLUMN repository VARCHAR;
ALTER TABLE events ADD COLUMN source_project VARCHAR;
ALTER TABLE events ADD COLUMN user VARCHAR;
ALTER TABLE events ADD COLUMN source_repository VARCHAR;
ALTER TABLE events ADD COLUMN chain_cost_usd DOUBLE;
ALTER TABLE events ADD COLUMN source_read_secret BOOLEAN;
ALTER TABLE events ADD COLUMN origin VARCHAR;

ALTER TABLE internal.sessions ADD COLUMN project VARCHAR;
ALTER TABLE internal.sessions ADD COLUMN repository VARCHAR;
ALTER TABLE internal.sessions ADD COLUMN root VARCHAR;
ALTER TABLE internal.sessions ADD COLUMN remote VARCHAR;
ALTER TABLE internal.sessions ADD COLUMN project_state VARCHAR;
ALTER TABLE internal.sessions ADD COLUMN origin VARCHAR;

ALTER TABLE internal.store ADD COLUMN patterns_version INTEGER DEFAULT 1;
ALTER TABLE internal.store ADD COLUMN projects_revision BIGINT DEFAULT 0;
ALTER TABLE internal.store ADD COLUMN sessions_in_walks BIGINT DEFAULT 0;
DROP MACRO TABLE IF EXISTS internal.walk;
DROP VIEW IF EXISTS internal.steps;
DROP VIEW IF EXISTS internal.usage;

ALTER TABLE internal.alerts ADD COLUMN status VARCHAR DEFAULT 'open';
ALTER TABLE internal.alerts ADD COLUMN note VARCHAR;
ALTER TABLE internal.alerts ADD COLUMN status_changed_at TIMESTAMP;
ALTER TABLE internal.alerts ADD COLUMN queued_revision BIGINT;
ALTER TABLE internal.alerts ADD COLUMN total DOUBLE;
ALTER TABLE internal.alerts ADD COLUMN event_count BIGINT;
ALTER TABLE internal.alerts ADD COLUMN replaced_by UUID;
ALTER TABLE internal.alerts ADD COLUMN reason_without_text VARCHAR;
ALTER TABLE internal.alerts ADD COLUMN origin VARCHAR;
ALTER TABLE internal.alerts ADD COLUMN sender_revision BIGINT;
ALTER TABLE internal.alerts ADD COLUMN sender_changed_at TIMESTAMP;

ALTER TABLE internal.prices ADD COLUMN web_search DOUBLE;
ALTER TABLE internal.prices ADD COLUMN service_tier VARCHAR DEFAULT '';
ALTER TABLE internal.prices ADD COLUMN source VARCHAR;

ALTER TABLE internal.barred RENAME TO tombstones;
ALTER TABLE internal.uptakes RENAME TO brief_uses;
CREATE TABLE internal.uncovered (event_id UUID NOT NULL);
CREATE TABLE internal.copy_progress (revision BIGINT NOT NULL);
CREATE TABLE internal.link_progress (
    revision BIGINT NOT NULL,
    old_until BIGINT NOT NULL,
    infers BOOLEAN NOT NULL
);
CREATE TABLE internal.history_progress (revision BIGINT NOT NULL, prices UBIGINT NOT NULL);
CREATE TABLE internal.fingerprints (
    hash UINTEGER NOT NULL,
    event_id UUID NOT NULL,
    timestamp TIMESTAMP NOT NULL,
    is_prompt BOOLEAN NOT NULL
);
CREATE TABLE internal.link_claims (
    event_id UUID NOT NULL,
    harness VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL,
    timestamp TIMESTAMP NOT NULL,
    position BIGINT NOT NULL,
    source_harness VARCHAR NOT NULL,
    source_session_id VARCHAR NOT NULL,
    evidence VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    item VARCHAR,
    max_targets INTEGER
);
INSERT INTO internal.link_progress SELECT 0, revision, true FROM internal.store;
CREATE TABLE internal.pulled_versions (
    id UUID NOT NULL,
    written_at TIMESTAMP NOT NULL,
    revision BIGINT NOT NULL,
    text_at TIMESTAMP
);
CREATE TABLE internal.traces (
    harness VARCHAR NOT NULL,
    trace_id VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL
);

-- An imported row may name its user. The other rows of this machine were captured by this account.
UPDATE events SET user = coalesce(
    attributes ->> '$."user.name"', CASE WHEN host = getvariable('host') THEN getvariable('user') END
);

UPDATE events SET prompt_kind = 'typed' WHERE action = 'prompt.submitted' AND NOT delegated;

-- A link came from a marker, unless it follows an event that has a brief's id and no marker.
UPDATE events SET kind = 'continuation', evidence = CASE
    WHEN (harness, session_id, road, position - 1, source_session_id) IN (
        SELECT (e.harness, e.session_id, e.road, e.position, u.source_session_id)
        FROM events AS e JOIN internal.brief_uses AS u USING (brief_id, harness, session_id)
        WHERE NOT contains(coalesce(prompt_text, ''), '[beacon-handoff ')
            -- Without its text, a prompt is taken for the one with which Beacon starts an agent.
            AND (prompt_text IS NOT NULL OR action <> 'prompt.submitted')
    ) THEN 'brief' ELSE 'marker' END
WHERE action = 'session.handoff';

-- It becomes a view, and the upgrade fills this table from the links.
DROP TABLE lineage;
CREATE TABLE internal.branches (
    number INTEGER NOT NULL,
    root_harness VARCHAR NOT NULL,
    root_session_id VARCHAR NOT NULL,
    depth INTEGER NOT NULL,
    harnesses VARCHAR[] NOT NULL,
    session_ids VARCHAR[] NOT NULL,
    above INTEGER[][] NOT NULL
);

-- Each link is about to gain its source's project, which must not make it look new to the rules.
INSERT INTO internal.uncovered SELECT event_id FROM events
WHERE action = 'session.handoff' AND revision <= (SELECT min(revision) FROM internal.rule_progress);

-- Two rows in one place at one time show that a transcript was rewritten. Nothing says which of
-- that session's rows came from the bytes that are gone, so no later reader may withdraw any.
UPDATE events SET reader_version = 1
WHERE road = 0 AND (harness, session_id) NOT IN (
    SELECT (harness, session_id) FROM events
    WHERE road = 0 AND action <> 'session.handoff'
    GROUP BY harness, session_id, position, timestamp HAVING count(*) > 1
);
