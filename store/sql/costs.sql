-- This file creates the view `usage`, which gives each model call its cost.

-- This macro weighs tokens in units of Anthropic's input rate. The weight of a cache read differs
-- between models.
CREATE OR REPLACE MACRO internal.weight(fresh, output, cached, written, written_1h, read_weight) AS
fresh + 5 * output + read_weight * cached + 1.25::DOUBLE * written
    + 0.75::DOUBLE * coalesce(written_1h, 0);

-- This aggregate adds costs as whole numbers, so that the order of the rows cannot change the sum.
CREATE OR REPLACE MACRO internal.total_cost(cost) AS sum(round(cost * 1e10)) / 1e10;

-- This aggregate returns the source that all the costs share, or else 'mixed'.
CREATE OR REPLACE MACRO internal.common_source(source) AS
CASE WHEN min(source) <> max(source) THEN 'mixed' ELSE min(source) END;

CREATE OR REPLACE VIEW usage AS -- one row per model call
WITH
-- This has each model call with its cost. The cost comes from the rates in internal.prices,
-- or else from what the runtime recorded for that one call.
priced_calls AS NOT MATERIALIZED (
    WITH calls AS (
        SELECT
            *,
            -- A long-context rate depends on the size of one request, which a sum does not tell.
            CASE WHEN is_total THEN 0 ELSE input_tokens + cache_read_tokens + cache_write_tokens END
                AS context_tokens,
            CASE
                WHEN model IN (SELECT model FROM internal.prices WHERE source = 'config') THEN ''
                ELSE coalesce(service_tier, '')
            END AS priced_tier
        FROM facts
        WHERE action = 'token.usage'
    ), duplicates AS (
        -- Telemetry may have the cost of a call that counts as the transcript's row.
        SELECT fact_id, arg_min(reported_cost_usd, road) AS cost_usd
        FROM events
        WHERE reported_cost_usd IS NOT NULL AND action = 'token.usage'
            AND NOT is_fact AND withdrawn IS NULL
        GROUP BY fact_id
    ), closing_totals AS (
        -- Copilot's total at exit has the cost of the replies before it, too.
        SELECT harness, session_id, model, road, max(position) AS position
        FROM facts WHERE is_total AND reported_cost_usd IS NOT NULL GROUP BY ALL
    )
    SELECT
        u.event_id, u.fact_id, u.timestamp, u.harness, u.session_id, u.position, u.model,
        u.input_tokens, u.output_tokens, u.cache_read_tokens, u.cache_write_tokens,
        u.cache_write_1h_tokens, u.project, u.branch, u.host, u.user,
        (
            u.input_tokens * p.input
            + u.output_tokens * p.output
            + u.cache_read_tokens * p.cache_read
            + u.cache_write_tokens * p.cache_write
            + coalesce(u.cache_write_1h_tokens, 0) * (p.cache_write_1h - p.cache_write)
        ) / 1e6
            -- Anthropic charges a tenth more for tokens that stay in the US, but not for searches.
            * CASE
                WHEN u.inference_geo = 'us' AND p.source = 'list' AND u.model LIKE 'claude%'
                THEN 1.1
                ELSE 1
            END
            + CASE WHEN u.web_searches > 0 THEN u.web_searches * p.web_search / 1e3 ELSE 0 END
            AS computed_usd,
        -- The duplicate of a row that sums several calls may cover others, such as an advisor's.
        coalesce(
            computed_usd, u.reported_cost_usd, CASE WHEN NOT u.is_total THEN d.cost_usd END,
            CASE WHEN NOT u.is_total AND u.position < t.position THEN 0 END
        ) AS cost_usd,
        p.source AS rates_source
    FROM calls AS u
    LEFT JOIN internal.prices AS p
        ON p.model = u.model AND p.service_tier = u.priced_tier
        AND u.timestamp::DATE >= p.valid_from AND u.timestamp::DATE < p.valid_until
        AND u.context_tokens > p.above_tokens AND u.context_tokens <= p.up_to_tokens
    LEFT JOIN duplicates AS d ON d.fact_id = u.fact_id
    LEFT JOIN closing_totals AS t
        ON t.harness = u.harness AND t.session_id = u.session_id AND t.model = u.model
        AND t.road = u.road
),

-- Claude Code writes a running total for each model when it exits. The total includes subagents,
-- and a fork starts from its parent's. This has what each total added to the one before,
-- and the period in which that was spent. It leaves out the models that always have a price.
recorded_costs AS NOT MATERIALIZED (
    WITH unpriced_models AS (
        SELECT model FROM internal.prices WHERE input IS NULL
        UNION
        SELECT model FROM events WHERE service_tier IS NOT NULL
    ), written AS MATERIALIZED (
        SELECT
            e.harness, e.session_id, e.position, e.timestamp, m.model,
            json_transform(e.attributes, '{
                "running_total_usd": "DOUBLE", "started_ms": "BIGINT",
                "cache_read_weight": "DOUBLE", "input": "DOUBLE", "output": "DOUBLE",
                "cache_read": "DOUBLE", "cache_write": "DOUBLE", "cache_write_1h": "DOUBLE"
            }') AS total
        FROM facts AS e
        -- A total names the model that was asked for, and a reply may add the date of its release.
        JOIN unpriced_models AS m
            ON regexp_replace(m.model, '-[0-9]{8}$', '') = regexp_replace(e.model, '-[0-9]{8}$', '')
        WHERE e.action = 'cost.running_total'
    ), work AS MATERIALIZED (
        -- Only sessions that were resumed or forked need these rows, and most sessions are neither.
        SELECT harness, session_id, position, timestamp
        FROM facts
        JOIN (
            SELECT
                harness, session_id,
                min(CASE WHEN relation = 'fork' THEN 0 ELSE position END) AS from_position
            FROM written LEFT JOIN internal.sessions USING (harness, session_id)
            GROUP BY harness, session_id
        ) USING (harness, session_id)
        WHERE action IN ('prompt.submitted', 'token.usage') AND collection_method = 'poll'
            AND position >= from_position
    ), totals AS MATERIALIZED (
        -- A total has no time of its own. It covers what happened until the session was resumed.
        SELECT t.*, coalesce(w.timestamp, 'infinity') AS ends_at
        FROM written AS t
        ASOF LEFT JOIN work AS w
            ON w.harness = t.harness AND w.session_id = t.session_id AND w.position > t.position
        QUALIFY t.position
            = max(t.position) OVER (PARTITION BY t.harness, t.session_id, model, ends_at)
    ), sequenced AS (
        SELECT
            *,
            lag(total) OVER in_order AS previous,
            lag(ends_at) OVER in_order AS previous_end,
            timestamp = min(timestamp) OVER (PARTITION BY harness, model, total.started_ms)
                AS is_first_since_start
        FROM totals
        WINDOW in_order AS (PARTITION BY harness, session_id, model ORDER BY ends_at)
    ), compared AS (
        SELECT
            t.*,
            coalesce(t.previous, parent.total) AS earlier,
            -- If this is false, the runtime's count has started again from zero.
            earlier['started_ms'] = t.total.started_ms
                AND earlier['running_total_usd'] <= t.total.running_total_usd AS continues,
            -- If this is false, the total may include pruned calls or another session's, and so
            -- gives only a rate.
            CASE
                WHEN t.previous IS NOT NULL THEN continues
                ELSE t.is_first_since_start AND s.relation IS DISTINCT FROM 'fork'
                    AND t.session_id NOT IN (SELECT session_id FROM internal.tombstones)
            END AS is_all_its_own
        FROM sequenced AS t
        LEFT JOIN internal.sessions AS s USING (harness, session_id)
        LEFT JOIN (
            SELECT harness, session_id, min(timestamp) AS first_work_at FROM work GROUP BY ALL
        ) USING (harness, session_id)
        ASOF LEFT JOIN (
            SELECT harness, session_id, model, timestamp, arg_max(total, position) AS total
            FROM written GROUP BY ALL
        ) AS parent
            ON parent.harness = t.harness AND parent.session_id = s.parent_session_id
            AND parent.model = t.model AND parent.timestamp <= first_work_at
    )
    SELECT
        harness, session_id, model, ends_at, is_all_its_own,
        greatest(
            coalesce(previous_end, '-infinity'),
            -- Calls from before the count began are in no total.
            CASE
                WHEN total.started_ms BETWEEN 0 AND epoch_ms(timestamp)
                THEN epoch_ms(total.started_ms)
            END
        ) AS starts_at,
        total.cache_read_weight AS read_weight,
        total.running_total_usd - CASE WHEN continues THEN earlier.running_total_usd ELSE 0 END
            AS cost_usd,
        internal.weight(
            total.input, total.output, total.cache_read, total.cache_write, total.cache_write_1h,
            read_weight
        ) - CASE WHEN continues THEN internal.weight(
            earlier.input, earlier.output, earlier.cache_read, earlier.cache_write,
            earlier.cache_write_1h, read_weight
        ) ELSE 0 END AS weight
    FROM compared
),

-- This has dollars per unit of weight. That rate divides each recorded cost among the calls
-- of its period that have no other price. A session and its subagents each have a row.
recorded_rates AS NOT MATERIALIZED (
    WITH members AS (
        SELECT
            harness, session_id,
            CASE WHEN relation = 'subagent' THEN parent_session_id ELSE session_id END AS owner_id
        FROM internal.sessions
    ), shares AS (
        SELECT
            r.*,
            c.session_id AS member_id,
            sum(c.cost_usd) AS priced_usd,
            sum(internal.weight(
                input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
                cache_write_1h_tokens, read_weight
            )) AS found_weight,
            c.cost_usd IS NOT NULL AS is_priced
        FROM recorded_costs AS r
        JOIN members AS m ON m.harness = r.harness AND m.owner_id = r.session_id
        JOIN priced_calls AS c
            ON c.harness = m.harness AND c.session_id = m.session_id AND c.model = r.model
            AND c.timestamp >= r.starts_at AND c.timestamp < r.ends_at
        GROUP BY ALL
    ), remainders AS (
        SELECT
            *,
            cost_usd - coalesce(sum(priced_usd) OVER period, 0) AS left_usd,
            weight - coalesce(sum(found_weight) FILTER (is_priced) OVER period, 0) AS left_weight,
            -- Some calls, such as those that suggest a prompt, are in the total only.
            left_weight - sum(found_weight) FILTER (NOT is_priced) OVER period AS unseen_weight,
            row_number() OVER (
                PARTITION BY harness, session_id, model, ends_at
                ORDER BY is_priced, member_id <> session_id, member_id
            ) = 1 AS pays_for_unseen
        FROM shares
        WINDOW period AS (PARTITION BY harness, session_id, model, ends_at)
    )
    SELECT
        harness, member_id AS session_id, model, starts_at, ends_at, read_weight,
        -- A call that the total missed, such as one before a crash, gets the rate of the others.
        left_usd / left_weight * CASE
            WHEN is_all_its_own AND pays_for_unseen AND unseen_weight > 0
            THEN 1 + unseen_weight / found_weight
            ELSE 1
        END AS rate
    FROM remainders
    WHERE NOT is_priced AND left_usd > 0 AND left_weight > 0
)
SELECT
    c.event_id, -- the call's row in events
    c.timestamp, -- when the call was made, in UTC
    c.harness, -- the runtime
    c.session_id, -- the session; a subagent has its own
    c.model, -- the model, in lower case and without its provider
    input_tokens, -- input tokens, excluding both cache counts
    output_tokens, -- output tokens, including reasoning
    cache_read_tokens, -- input read from the provider's cache
    cache_write_tokens, -- input written to the provider's cache
    coalesce(c.cost_usd, r.rate * internal.weight(
        input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens,
        r.read_weight
    )) AS cost_usd, -- the cost in US dollars; NULL if it is not known
    CASE
        WHEN computed_usd IS NOT NULL THEN rates_source
        WHEN coalesce(c.cost_usd, r.rate) IS NOT NULL THEN 'runtime'
    END AS cost_source, -- where the cost comes from: config, list or runtime
    coalesce(s.project, c.project) AS project, -- its session's project
    coalesce(c.branch, s.branch) AS branch, -- the git branch at the time, or else the session's
    c.host, -- the machine that captured it
    c.user, -- the account that captured it
    c.fact_id, -- an id shared by the reports of this call from different channels
    c.position -- its order within the session
FROM priced_calls AS c
LEFT JOIN internal.sessions AS s ON s.harness = c.harness AND s.session_id = c.session_id
LEFT JOIN recorded_rates AS r
    ON r.harness = c.harness AND r.session_id = c.session_id AND r.model = c.model
    AND c.timestamp >= r.starts_at AND c.timestamp < r.ends_at;

-- This view has the pairs of sessions where a change to the first can change the second's cost.
CREATE OR REPLACE VIEW internal.cost_dependencies AS
WITH members AS (
    SELECT harness, session_id, session_id AS owner_id FROM internal.sessions
    UNION ALL
    SELECT harness, session_id, parent_session_id FROM internal.sessions
    WHERE parent_session_id IS NOT NULL
)
SELECT harness, changed.session_id, affected.session_id AS affected_id
FROM members AS changed JOIN members AS affected USING (harness, owner_id)
WHERE owner_id IN (SELECT session_id FROM events WHERE action = 'cost.running_total');
