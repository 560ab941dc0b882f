-- These views group sessions into tasks, with the same results as store/sql/chains.sql.
-- A node is 'HARNESS SESSION_ID', which sorts as the pair does.

-- WITH RECURSIVE stops at ten steps by default. So the links are gathered into arrays on one
-- worker, which finds the connected sessions there.
CREATE OR REPLACE VIEW chain_sessions SECURITY INVOKER AS
WITH stored AS (
    SELECT harness || ' ' || session_id AS node, started_at FROM sessions
), links AS (
    SELECT
        source_harness || ' ' || source_session_id AS source,
        target_harness || ' ' || target_session_id AS target
    FROM handoffs WHERE kind <> 'context'
), subagents AS (
    -- A subagent's owner is the topmost session above it or, in a cycle, the first by id.
    SELECT transform_values(parents, (node, parent) -> reduce(
        sequence(1, 100),
        ARRAY[parent],
        (above, step) -> IF(
            contains(above, element_at(parents, element_at(above, -1))) = false,
            above || parents[element_at(above, -1)],
            above
        ),
        above -> IF(
            element_at(parents, element_at(above, -1)) IS NULL,
            element_at(above, -1),
            array_min(above)
        )
    )) AS owners
    FROM (
        SELECT map_agg(harness || ' ' || session_id, harness || ' ' || parent_session_id) AS parents
        FROM sessions WHERE relation = 'subagent' AND parent_session_id IS NOT NULL
    )
), ends AS (
    SELECT node, bool_or(is_target) AS has_source, array_agg(other) AS others
    FROM (
        SELECT
            coalesce(element_at(owners, source), source) AS source,
            coalesce(element_at(owners, target), target) AS target
        FROM links CROSS JOIN subagents
    )
    CROSS JOIN UNNEST(
        ARRAY[source, target], ARRAY[target, source], ARRAY[false, true]
    ) AS e (node, other, is_target)
    WHERE source <> target
    GROUP BY node
), graph AS (
    -- The nodes are numbered so that the lowest number in each chain is its root.
    SELECT
        array_agg(node ORDER BY number) AS nodes,
        array_agg(number ORDER BY number) AS numbers,
        array_agg(others ORDER BY number) AS neighbours,
        map_agg(node, number) AS number_of
    FROM (
        SELECT
            node, others,
            row_number() OVER (ORDER BY has_source, started_at NULLS LAST, node) AS number
        FROM ends LEFT JOIN stored USING (node)
    )
), grouped AS (
    -- Each node starts as a group of its own, named by its number. In each pass, every group joins
    -- the lowest one that it touches. Two passes at least halve the groups of a chain.
    SELECT nodes, transform(reduce(
        sequence(1, 48),
        numbers,
        (groups_now, pass) -> transform(
            ARRAY[transform_values(
                multimap_from_entries(transform(
                    filter(edges, e -> groups_now[e[2]] < groups_now[e[1]]),
                    e -> ROW(groups_now[e[1]], groups_now[e[2]])
                )),
                (name, touched) -> array_min(touched)
            )],
            joins -> IF(cardinality(joins) = 0, groups_now, reduce(
                -- The group that is joined may join another. Each step doubles the reach.
                sequence(1, 24),
                transform(groups_now, name -> coalesce(element_at(joins, name), name)),
                (joined, step) -> transform(joined, name -> joined[name]),
                joined -> joined
            ))
        )[1],
        groups_now -> groups_now
    ), name -> nodes[name]) AS roots
    FROM (
        SELECT nodes, numbers, flatten(zip_with(
            numbers, neighbours, (n, others) -> transform(others, o -> ARRAY[n, number_of[o]])
        )) AS edges
        FROM graph
    )
), members AS (
    SELECT node, coalesce(root, owner) AS root
    FROM (
        SELECT node, coalesce(element_at(owners, node), node) AS owner
        FROM (
            SELECT node FROM stored
            UNION SELECT node FROM links CROSS JOIN UNNEST(ARRAY[source, target]) AS e (node)
        )
        CROSS JOIN subagents
    )
    LEFT JOIN (
        SELECT owner, root FROM grouped CROSS JOIN UNNEST(nodes, roots) AS g (owner, root)
    ) USING (owner)
)
SELECT
    split(root, ' ', 2)[1] AS root_harness,
    split(root, ' ', 2)[2] AS root_session_id,
    split(node, ' ', 2)[1] AS harness,
    split(node, ' ', 2)[2] AS session_id
FROM members;

-- Trino runs a view again wherever it is named, so each session is summed up before the one join.
CREATE OR REPLACE VIEW chains SECURITY INVOKER AS
WITH linked AS (
    SELECT
        target_harness AS harness, target_session_id AS session_id,
        count_if(kind = 'continuation') AS hops, count_if(kind = 'delegation') AS delegations
    FROM handoffs GROUP BY 1, 2
), spent AS (
    SELECT
        harness, session_id,
        sum(input_tokens) AS input_tokens,
        sum(output_tokens) AS output_tokens,
        sum(cache_read_tokens) AS cache_read_tokens,
        sum(cache_write_tokens) AS cache_write_tokens,
        -- Whole numbers give the same sum in any order.
        sum(round(cost_usd * 1e10)) AS cost_units,
        sum(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens)
            FILTER (WHERE cost_usd IS NULL) AS unpriced,
        min(cost_source) AS first_source,
        max(cost_source) AS last_source
    FROM usage GROUP BY 1, 2
), members AS (
    SELECT *, ROW(
        relation IS NOT DISTINCT FROM 'subagent',
        NOT (harness = root_harness AND session_id = root_session_id),
        started_at,
        session_id
    ) AS place
    FROM chain_sessions
    LEFT JOIN (
        SELECT harness, session_id, title, project, relation, started_at, updated_at FROM sessions
    ) USING (harness, session_id)
    LEFT JOIN linked USING (harness, session_id)
    LEFT JOIN spent USING (harness, session_id)
)
SELECT
    root_harness,
    root_session_id,
    min_by(title, place) FILTER (WHERE title IS NOT NULL) AS title,
    min_by(project, place) FILTER (WHERE project IS NOT NULL) AS project,
    coalesce(sum(hops), 0) AS hops,
    coalesce(sum(delegations), 0) AS delegations,
    count(started_at) AS sessions,
    array_sort(array_distinct(array_agg(harness))) AS runtimes,
    min(started_at) AS started_at,
    max(updated_at) AS updated_at,
    coalesce(sum(input_tokens), 0) AS input_tokens,
    coalesce(sum(output_tokens), 0) AS output_tokens,
    coalesce(sum(cache_read_tokens), 0) AS cache_read_tokens,
    coalesce(sum(cache_write_tokens), 0) AS cache_write_tokens,
    round(IF(sum(unpriced) > 0, sum(cost_units), coalesce(sum(cost_units), 0)) / 1e10, 6)
        AS cost_usd,
    coalesce(sum(unpriced), 0) AS unpriced_tokens,
    IF(min(first_source) <> max(last_source), 'mixed', min(first_source)) AS cost_source
FROM members
GROUP BY root_harness, root_session_id;
