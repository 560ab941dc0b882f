-- The public views. Of the rows that share a key, the one written last counts.
-- An older release's files have no projects, and only the links that markers made.

CREATE OR REPLACE VIEW sessions SECURITY INVOKER AS
SELECT
    harness, session_id, title, directory, branch, started_at, updated_at, parent_session_id,
    relation, prompts, commands, failed_commands, file_changes, input_tokens, output_tokens,
    cache_read_tokens, cache_write_tokens, cost_usd, source_present, cost_source,
    coalesce(project, directory) AS project, repository, host, user
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY harness, session_id
        ORDER BY written_at DESC, revision DESC, store_id DESC
    ) AS newness
    FROM beacon_files_sessions
)
WHERE newness = 1 AND is_withdrawn IS NULL;

-- Ranking every event would hold them all in memory, so only the few repeats are ranked.
CREATE OR REPLACE VIEW facts SECURITY INVOKER AS
WITH hashed AS (
    SELECT *, from_big_endian_64(xxhash64(to_utf8(event_id))) AS id_hash FROM beacon_files_events
), repeated AS (
    SELECT id_hash FROM hashed GROUP BY id_hash HAVING count(*) > 1
)
SELECT
    event_id, fact_id, revision, timestamp, host, action, category, fidelity, severity, harness,
    harness_version, collection_method, road, session_id, position, turn_id, directory, branch,
    model, prompt_text, delegated, message_text, tool_name, call_id, tool_input, command, exit_code,
    duration_ms, output, failed, file_path, file_operation, diff, mcp_server, mcp_tool,
    source_harness, source_session_id, source_known, source_directory, handoff_depth, verified,
    brief_id, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    cache_write_1h_tokens, reasoning_tokens, rewound_to, superseded, redacted, truncated,
    attributes, is_fact, prompt_kind, service_tier, inference_geo, web_searches, is_total,
    reported_cost_usd, record_hash, withdrawn,
    IF(action = 'session.handoff', coalesce(evidence, 'marker')) AS evidence,
    IF(action = 'session.handoff', coalesce(kind, 'continuation')) AS kind,
    -- An event is not sent again when its session's project changes.
    coalesce(current_project, project) AS project,
    coalesce(current_repository, repository) AS repository,
    source_project, user, source_repository, chain_cost_usd, source_read_secret
FROM (
    SELECT *, 1 AS newness FROM hashed WHERE id_hash NOT IN (SELECT id_hash FROM repeated)
    UNION ALL
    SELECT *, row_number() OVER (
        PARTITION BY event_id
        ORDER BY written_at DESC, revision DESC, store_id DESC
    )
    FROM hashed WHERE id_hash IN (SELECT id_hash FROM repeated)
)
LEFT JOIN (
    SELECT harness, session_id, project AS current_project, repository AS current_repository
    FROM sessions
) USING (harness, session_id)
WHERE newness = 1 AND is_fact;

-- Each call has the cost that its machine sent. An older release sent none.
CREATE OR REPLACE VIEW usage SECURITY INVOKER AS
SELECT
    event_id, timestamp, harness, session_id, model, input_tokens, output_tokens,
    cache_read_tokens, cache_write_tokens, priced.cost_usd, priced.cost_source, project,
    coalesce(branch, session_branch) AS branch, host, user, fact_id, position
FROM facts
LEFT JOIN (
    SELECT event_id, max_by(
        CAST(ROW(cost_usd, cost_source) AS ROW(cost_usd DOUBLE, cost_source VARCHAR)),
        ROW(written_at, revision, store_id)
    ) AS priced
    FROM beacon_files_costs GROUP BY event_id
) USING (event_id)
LEFT JOIN (SELECT harness, session_id, branch AS session_branch FROM sessions)
    USING (harness, session_id)
WHERE action = 'token.usage';

CREATE OR REPLACE VIEW handoffs SECURITY INVOKER AS
SELECT
    source_harness, source_session_id, target_harness, target_session_id, linked_at,
    collection_methods, verified, coalesce(evidence, 'marker') AS evidence,
    coalesce(kind, 'continuation') AS kind, coalesce(fidelity, 'observed') AS fidelity, host
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY source_harness, source_session_id, target_harness, target_session_id
        ORDER BY written_at DESC, revision DESC, store_id DESC
    ) AS newness
    FROM beacon_files_links
)
WHERE newness = 1 AND is_withdrawn IS NULL;

-- A machine deletes an alert when one of its events is withdrawn, but its file stays. It does
-- not delete a threshold's alert, which may stand without that event.
CREATE OR REPLACE VIEW alerts SECURITY INVOKER AS
WITH withdrawn_events AS (
    SELECT event_id FROM beacon_files_events
    WHERE event_id IN (SELECT event_id FROM beacon_files_events WHERE withdrawn IS NOT NULL)
    GROUP BY event_id
    HAVING max_by(withdrawn IS NOT NULL, ROW(written_at, revision, store_id))
)
SELECT
    alert_id, timestamp, rule_id, title, severity, harness, session_id, reason, event_ids, host,
    user, coalesce(session_project, project) AS project, coalesce(status, 'open') AS status, note,
    status_changed_at, total, event_count
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY alert_id
        ORDER BY written_at DESC, revision DESC, store_id DESC
    ) AS newness
    FROM beacon_files_alerts
)
LEFT JOIN (SELECT harness, session_id, project AS session_project FROM sessions)
    USING (harness, session_id)
WHERE newness = 1 AND alert_id NOT IN (
    SELECT alert_id FROM beacon_files_alerts CROSS JOIN UNNEST(event_ids) AS evidence (event_id)
    WHERE event_count IS NULL AND event_id IN (SELECT event_id FROM withdrawn_events)
);

-- WITH RECURSIVE stops at ten steps by default, and would list every path. So the links are
-- gathered into one map, and walked breadth first, for up to 100 handoffs from each root.
-- A node is 'HARNESS SESSION_ID', which sorts as the pair does.
CREATE OR REPLACE VIEW lineage SECURITY INVOKER AS
WITH ends AS (
    SELECT
        node,
        array_sort(filter(array_agg(child), n -> n IS NOT NULL)) AS children,
        filter(array_agg(parent), n -> n IS NOT NULL) AS parents
    FROM (
        SELECT
            source_harness || ' ' || source_session_id AS source,
            target_harness || ' ' || target_session_id AS target
        FROM handoffs WHERE kind = 'continuation'
    )
    CROSS JOIN UNNEST(
        ARRAY[source, target], ARRAY[target, NULL], ARRAY[NULL, source]
    ) AS e (node, child, parent)
    GROUP BY node
), graph AS (
    SELECT
        map_agg(node, children) AS children,
        map_agg(node, parents) AS parents,
        map_agg(node, age) AS ages,
        map_agg(node, host) AS hosts
    FROM (
        SELECT ends.*, host, row_number() OVER (ORDER BY started_at NULLS LAST, node) AS age
        FROM ends LEFT JOIN sessions ON node = harness || ' ' || session_id
    )
), walked AS (
    SELECT hosts, ages, transform(
        filter(map_keys(ages), n -> all_match(parents[n], p -> ages[p] >= ages[n])),
        candidate -> ROW(
            candidate,
            reduce(
                sequence(1, IF(cardinality(parents[candidate]) = 0, 1, 100)),
                ARRAY[candidate],
                (seen, step) -> array_union(seen, flatten(transform(seen, n -> parents[n]))),
                seen -> seen
            ),
            reduce(
                sequence(1, 100),
                ARRAY[ARRAY[candidate]],
                (paths, step) -> IF(cardinality(element_at(paths, -1)) < step, paths, reduce(
                    filter(paths, p -> cardinality(p) = step),
                    paths,
                    (found, p) -> found || transform(
                        filter(
                            children[element_at(p, -1)],
                            child -> none_match(found, f -> element_at(f, -1) = child)
                        ),
                        child -> p || child
                    ),
                    found -> found
                )),
                paths -> paths
            )
        )
    ) AS walks
    FROM graph
), chains AS (
    SELECT root, transform(paths, p -> ROW(p, hosts[element_at(p, -1)])) AS members
    FROM walked CROSS JOIN UNNEST(walks) AS w (root, behind, paths)
    -- Nothing is behind a root but its own cycle, in which it is the oldest.
    WHERE all_match(
        behind, n -> ages[n] >= ages[root] AND any_match(paths, p -> element_at(p, -1) = n)
    )
)
SELECT
    split(root, ' ', 2)[1] AS root_harness,
    split(root, ' ', 2)[2] AS root_session_id,
    split(element_at(nodes, -1), ' ', 2)[1] AS harness,
    split(element_at(nodes, -1), ' ', 2)[2] AS session_id,
    CAST(cardinality(nodes) - 1 AS INTEGER) AS depth,
    transform(nodes, n -> split(n, ' ', 2)[2]) AS path,
    host
FROM chains CROSS JOIN UNNEST(members) AS m (nodes, host);
