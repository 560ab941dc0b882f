-- This file creates the views that group sessions into tasks, and add up each task.

CREATE OR REPLACE VIEW chain_sessions AS -- one row per session, with the chain that it is part of
WITH RECURSIVE stored AS MATERIALIZED (
    SELECT harness, session_id, started_at,
        CASE WHEN relation = 'subagent' THEN parent_session_id END AS parent_id
    FROM sessions
), above(harness, session_id, above_id) AS (
    SELECT harness, session_id, parent_id FROM stored WHERE parent_id IS NOT NULL
    UNION
    SELECT a.harness, a.session_id, s.parent_id
    FROM above AS a JOIN stored AS s ON s.harness = a.harness AND s.session_id = a.above_id
    WHERE s.parent_id IS NOT NULL
), links AS MATERIALIZED (
    SELECT source_harness, source_session_id, target_harness, target_session_id
    FROM handoffs WHERE kind <> 'context'
), owned AS MATERIALIZED (
    -- A subagent's owner is the topmost session above it, and any other session is its own.
    SELECT every.harness, every.session_id, coalesce(owner_id, every.session_id) AS owner_id
    FROM (
        SELECT harness, session_id FROM stored
        UNION SELECT source_harness, source_session_id FROM links
        UNION SELECT target_harness, target_session_id FROM links
    ) AS every
    LEFT JOIN (
        SELECT a.harness, a.session_id,
            coalesce(min(above_id) FILTER (s.parent_id IS NULL), min(above_id)) AS owner_id
        FROM above AS a LEFT JOIN stored AS s ON s.harness = a.harness AND s.session_id = above_id
        GROUP BY a.harness, a.session_id
    ) AS top ON top.harness = every.harness AND top.session_id = every.session_id
), owners AS MATERIALIZED (
    -- They are numbered from the oldest. One that is not stored counts as the newest.
    SELECT o.harness, owner_id,
        row_number() OVER (ORDER BY started_at NULLS LAST, o.harness, owner_id) AS number
    FROM (SELECT DISTINCT harness, owner_id FROM owned) AS o
    LEFT JOIN stored AS s ON s.harness = o.harness AND s.session_id = owner_id
), numbered AS MATERIALIZED (
    SELECT harness, session_id, number FROM owned JOIN owners USING (harness, owner_id)
), edges AS MATERIALIZED (
    SELECT s.number AS source, t.number AS target
    FROM links
    JOIN numbered AS s ON s.harness = source_harness AND s.session_id = source_session_id
    JOIN numbered AS t ON t.harness = target_harness AND t.session_id = target_session_id
    WHERE s.number <> t.number
), either_way AS MATERIALIZED (
    SELECT source, target FROM edges UNION SELECT target, source FROM edges
), reached(root, has_source, number) AS (
    -- A root has no source or, in a cycle, is the oldest. Either way it has no older source, so
    -- the walk starts only from such sessions.
    SELECT number, number IN (SELECT target FROM edges), number FROM owners
    WHERE number NOT IN (SELECT target FROM edges WHERE source < target)
    UNION
    SELECT root, has_source, target FROM reached JOIN either_way ON source = number
), roots AS (
    SELECT number, coalesce(min(root) FILTER (NOT has_source), min(root)) AS root
    FROM reached GROUP BY number
)
SELECT
    o.harness AS root_harness, -- the runtime where the chain began
    o.owner_id AS root_session_id, -- the chain's first session, as in chains
    n.harness, -- this session's runtime
    n.session_id -- this session's id; a link's source is listed even if it is not stored
FROM numbered AS n
JOIN roots AS r ON r.number = n.number
JOIN owners AS o ON o.number = r.root;

CREATE OR REPLACE VIEW chains AS -- one row per task: a session and all that continue or serve it
WITH members AS MATERIALIZED (
    SELECT * FROM chain_sessions
), described AS (
    SELECT
        root_harness, root_session_id,
        arg_min(title, (is_subagent, NOT is_root, started_at, session_id)) AS title,
        arg_min(project, (is_subagent, NOT is_root, started_at, session_id)) AS project,
        list_sort(list(DISTINCT harness)) AS runtimes,
        count(started_at) AS sessions,
        min(started_at) AS started_at,
        max(updated_at) AS updated_at
    FROM (
        SELECT
            *, relation IS NOT DISTINCT FROM 'subagent' AS is_subagent,
            harness = root_harness AND session_id = root_session_id AS is_root
        FROM members LEFT JOIN sessions USING (harness, session_id)
    )
    GROUP BY root_harness, root_session_id
), linked AS (
    SELECT
        root_harness, root_session_id,
        count(*) FILTER (kind = 'continuation') AS hops,
        count(*) FILTER (kind = 'delegation') AS delegations
    FROM members JOIN handoffs ON target_harness = harness AND target_session_id = session_id
    GROUP BY root_harness, root_session_id
), spent AS (
    SELECT
        root_harness, root_session_id,
        sum(input_tokens)::BIGINT AS input,
        sum(output_tokens)::BIGINT AS output,
        sum(cache_read_tokens)::BIGINT AS cache_read,
        sum(cache_write_tokens)::BIGINT AS cache_write,
        round(internal.total_cost(cost_usd), 6) AS known,
        coalesce(sum(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens)
            FILTER (cost_usd IS NULL), 0)::BIGINT AS unpriced,
        internal.common_source(cost_source) AS source
    FROM members JOIN usage USING (harness, session_id)
    GROUP BY root_harness, root_session_id
)
SELECT
    root_harness, -- the runtime where the chain began
    root_session_id, -- the oldest of its sessions that have no source; it may not be stored
    title, -- the title of that session, or else of the first one that has a title
    project, -- the project of that session, or else of the first one that has a project
    coalesce(hops, 0) AS hops, -- how many continuations it has; 0 if it was never handed off
    coalesce(delegations, 0) AS delegations, -- how many delegations it has
    sessions, -- how many of its sessions are stored, including subagents
    runtimes, -- its runtimes, in alphabetical order
    started_at, -- the time of its first event, in UTC
    updated_at, -- the time of its last event, in UTC
    coalesce(input, 0) AS input_tokens, -- its input tokens, including its subagents'
    coalesce(output, 0) AS output_tokens, -- its output tokens, including reasoning
    coalesce(cache_read, 0) AS cache_read_tokens, -- its tokens read from the cache
    coalesce(cache_write, 0) AS cache_write_tokens, -- its tokens written to the cache
    CASE
        WHEN unpriced > 0 THEN known ELSE coalesce(known, 0)
    END AS cost_usd, -- the cost of its priced calls in US dollars; NULL if all are unpriced
    coalesce(unpriced, 0) AS unpriced_tokens, -- the tokens that cost_usd leaves out
    source AS cost_source -- config, list, runtime or mixed
FROM described
LEFT JOIN linked USING (root_harness, root_session_id)
LEFT JOIN spent USING (root_harness, root_session_id);
