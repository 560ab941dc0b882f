-- This file creates the public views of sessions, links and alerts.

CREATE OR REPLACE VIEW sessions AS -- one row per session
WITH activity AS (
    SELECT
        harness,
        session_id,
        min(timestamp) AS started_at,
        max(timestamp) AS updated_at,
        count(*) FILTER (action = 'prompt.submitted') AS prompts,
        count(*) FILTER (action = 'command.executed') AS commands,
        count(*) FILTER (action = 'command.executed' AND failed) AS failed_commands,
        count(*) FILTER (action = 'file.modified') AS file_changes,
        -- Channels can name the host and the user differently, and the transcript's names win.
        coalesce(min(host) FILTER (road = 0 AND action <> 'session.handoff'), min(host)) AS host,
        coalesce(min(user) FILTER (road = 0 AND action <> 'session.handoff'), min(user)) AS user
    FROM facts
    WHERE action <> 'cost.running_total'
    GROUP BY harness, session_id
), spent AS (
    SELECT
        harness,
        session_id,
        sum(input_tokens)::BIGINT AS input,
        sum(output_tokens)::BIGINT AS output,
        sum(cache_read_tokens)::BIGINT AS cache_read,
        sum(cache_write_tokens)::BIGINT AS cache_write,
        CASE WHEN count(cost_usd) = count(*) THEN round(internal.total_cost(cost_usd), 8) END AS cost,
        internal.common_source(cost_source) AS source
    FROM usage
    GROUP BY harness, session_id
)
SELECT
    harness, -- the runtime
    session_id, -- the runtime's id for the session
    title, -- its name in the runtime, or else the start of its first prompt
    directory, -- the directory where it began
    branch, -- its latest git branch
    started_at, -- the time of its first event, in UTC
    updated_at, -- the time of its last event, in UTC
    parent_session_id, -- the session that spawned it, or that it was forked from
    relation, -- how it relates to its parent: subagent or fork
    prompts, -- how many prompts it was given
    commands, -- how many shell commands it ran
    failed_commands, -- how many of its commands failed
    file_changes, -- how many times it created, changed or deleted a file
    coalesce(input, 0) AS input_tokens, -- its input tokens, excluding its subagents'
    coalesce(output, 0) AS output_tokens, -- its own output tokens, including reasoning
    coalesce(cache_read, 0) AS cache_read_tokens, -- its own tokens read from the cache
    coalesce(cache_write, 0) AS cache_write_tokens, -- its own tokens written to the cache
    cost AS cost_usd, -- its own cost in US dollars; NULL if any of its calls has no known cost
    source_present, -- the runtime still had the transcript at the last sync
    CASE WHEN cost IS NOT NULL THEN source END AS cost_source, -- config, list, runtime or mixed
    project, -- the project, which a repository's worktrees, subfolders and clones share
    repository, -- the git remote, without credentials
    host, -- the machine that captured it
    user -- the account that captured it
FROM internal.sessions
JOIN activity USING (harness, session_id)
LEFT JOIN spent USING (harness, session_id)
WHERE session_id <> '';

-- This macro orders the evidence for a link, as `core/model/links.py` does. The strongest is 1.
CREATE OR REPLACE MACRO internal.evidence_rank(evidence) AS coalesce(list_position(
    ['manual', 'marker', 'brief', 'runtime', 'tool', 'command', 'plan', 'file', 'paste'], evidence
), 99);

CREATE OR REPLACE VIEW handoffs AS -- one row per link from a session to one that took work from it
SELECT
    source_harness, -- the runtime that the work came from
    source_session_id, -- the session that the work came from; it may be missing from the store
    harness AS target_harness, -- the runtime that continued the work
    session_id AS target_session_id, -- the session that continued the work
    min(timestamp) AS linked_at, -- when the link was first seen, in UTC
    list_sort(list(DISTINCT collection_method)) AS collection_methods, -- the channels that saw it
    coalesce(bool_or(verified), false) AS verified, -- true if Beacon issued a matching handoff
    arg_min(evidence, strength) AS evidence, -- what the link comes from, such as marker or plan
    arg_min(kind, strength) AS kind, -- continuation, context or delegation
    arg_min(fidelity, strength) AS fidelity -- observed, or inferred if Beacon deduced the link
FROM (SELECT *, 1000 * internal.evidence_rank(evidence) + road AS strength FROM events)
WHERE action = 'session.handoff' AND withdrawn IS NULL
GROUP BY source_harness, source_session_id, harness, session_id;

CREATE OR REPLACE VIEW lineage AS -- one row per session of a chain, under each root that leads to it
WITH ways_in AS (
    SELECT b.number, flatten(list(a.session_ids[1:b.part[2]] ORDER BY a.depth)) AS way_in
    FROM (SELECT number, unnest(above) AS part FROM internal.branches) AS b
    JOIN internal.branches AS a ON a.number = b.part[1]
    GROUP BY b.number
), steps AS (
    SELECT *, unnest(harnesses) AS harness, unnest(session_ids) AS session_id,
        unnest(range(1, len(session_ids) + 1))::INTEGER AS step
    FROM (FROM internal.branches LEFT JOIN ways_in USING (number) ORDER BY number)
)
SELECT
    root_harness, -- the runtime where the chain began
    root_session_id, -- the chain's first session; in a cycle, the oldest
    harness, -- this session's runtime
    session_id, -- this session's id
    depth + step - 1 AS depth, -- the fewest handoffs from the root to here; 0 for the root
    list_concat(way_in, session_ids[1:step]) AS path -- the session ids from the root to this one
FROM steps;

-- This view also has the alerts that were replaced, of which destinations have to be told.
CREATE OR REPLACE VIEW internal.placed_alerts AS
SELECT alert.*, last.host, last.user, last.project
FROM internal.alerts AS alert LEFT JOIN events AS last ON last.event_id = alert.event_ids[-1];

CREATE OR REPLACE VIEW alerts AS -- one row per finding of a rule
SELECT
    alert_id, -- an id derived from the rule and the fact, the same on every machine
    timestamp, -- when its last event happened, in UTC
    rule_id, -- the rule that raised it
    title, -- that rule's title
    severity, -- info, low, medium, high or critical
    harness, -- the runtime of its last event
    session_id, -- the session of its last event
    reason, -- the rule's explanation of the alert
    event_ids, -- the events that matched, in order; for a threshold, a sample of them
    host, -- the machine that captured its last event
    user, -- the account that captured its last event
    project, -- the project of its last event
    status, -- open, acknowledged, dismissed or resolved
    note, -- the reason that was given for the status
    status_changed_at, -- when the status or the note was last set, in UTC; NULL if it never was
    total, -- for a threshold, the sum or count that reached it
    event_count -- for a threshold, how many events make up the total
FROM internal.alerts
LEFT JOIN (SELECT event_id, host, user, project FROM events) ON event_id = event_ids[-1]
WHERE replaced_by IS NULL;
