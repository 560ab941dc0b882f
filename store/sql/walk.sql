-- This file is the template of the macros `ancestors` and `descendants`. `store/walks.py` fills it
-- in, and explains why the links are written into it.

CREATE OR REPLACE MACRO $name(id) AS TABLE -- the sessions $relation one; id may be a prefix
WITH RECURSIVE graph AS MATERIALIZED (
    SELECT unnest(from_json($graph, '{
        "sessions": [["VARCHAR"]], "steps": [["INTEGER"]], "similar_ids": ["VARCHAR"],
        "longest": "INTEGER"
    }'))
), linked AS MATERIALIZED (
    SELECT unnest(sessions) AS session, generate_subscripts(sessions, 1) AS number FROM graph
), steps AS MATERIALIZED (
    SELECT step[1] AS start, step[2] AS next, longest
    FROM (SELECT unnest(steps) AS step, longest FROM graph)
), candidates AS MATERIALIZED (
    SELECT * FROM (
        SELECT session[2] AS candidate, number FROM linked
        -- A session with no links may be the one that is meant, and must not get another's answer.
        UNION ALL
        SELECT unnest(similar_ids), NULL FROM graph
    )
    WHERE starts_with(candidate, id)
-- UNION keeps one row for each session and depth, and no shortest path is longer than the
-- number of sessions in its chain. So the walk ends, and soon, whatever the links are.
), reached(number, depth) AS (
    SELECT number, 0 FROM candidates
    WHERE CASE
        WHEN id IN (SELECT candidate FROM candidates) THEN candidate = id
        WHEN (SELECT count(DISTINCT candidate) FROM candidates) = 1 THEN true
        ELSE error('"' || id || '" matches several sessions. Give more of the id.')
    END
    UNION
    SELECT next, depth + 1 FROM reached JOIN steps ON start = number WHERE depth < longest
)
SELECT
    session[1] AS harness, -- the runtime
    session[2] AS session_id, -- the session that comes $relation it
    depth -- the fewest handoffs between the two, from 1
    $more_columns
FROM (SELECT number, min(depth) AS depth FROM reached GROUP BY number) JOIN linked USING (number)
WHERE depth > 0
ORDER BY depth, harness, session_id;
