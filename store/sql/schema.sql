-- This file creates the tables. `beacon query --schema` shows the comment at the end of each
-- public column's line.
-- The schema `internal` is not public, and may change in any release.

CREATE SCHEMA internal;

CREATE TABLE internal.store (
    format INTEGER NOT NULL,
    store_id UUID NOT NULL,
    revision BIGINT NOT NULL,
    -- All of the stored text has been through this version of the built-in secret patterns.
    patterns_version INTEGER DEFAULT 1,
    -- This is the revision at which stored events last moved to another project.
    projects_revision BIGINT DEFAULT 0,
    -- This is how many sessions there were when `ancestors` and `descendants` were last defined.
    sessions_in_walks BIGINT DEFAULT 0
);

-- There is no primary key: its index would cost a third more space, and slow every import.
CREATE TABLE events ( -- one row for each report of an agent's action, including duplicates
    event_id UUID NOT NULL, -- an id derived from the runtime's own, the same on every machine
    fact_id UUID NOT NULL, -- an id shared by the reports of one action from different channels
    revision BIGINT NOT NULL, -- a number that rises with every insert or change in this store
    timestamp TIMESTAMP NOT NULL, -- when it happened, in UTC
    host VARCHAR, -- the machine that captured it
    action VARCHAR NOT NULL, -- what happened, such as prompt.submitted or command.executed
    category VARCHAR NOT NULL, -- the action's family, such as prompt, command or file
    fidelity VARCHAR NOT NULL DEFAULT 'observed', -- observed, or inferred if Beacon deduced it
    severity VARCHAR NOT NULL DEFAULT 'info', -- info, or higher for a failure
    harness VARCHAR NOT NULL, -- the runtime, such as claude_code or codex_cli
    harness_version VARCHAR, -- the runtime's version
    collection_method VARCHAR NOT NULL, -- the channel that reported it: poll, hook, plugin or otlp
    road INTEGER NOT NULL DEFAULT 0, -- its channel's rank; among duplicates, the lowest is the fact
    session_id VARCHAR NOT NULL, -- the runtime's id for the session; a subagent has its own
    position BIGINT NOT NULL, -- its order within the session, for one collection method
    turn_id VARCHAR, -- the runtime's id for the turn
    directory VARCHAR, -- the session's working directory
    branch VARCHAR, -- the git branch
    model VARCHAR, -- the model in use, in lower case and without its provider
    prompt_text VARCHAR, -- the text of a prompt
    delegated BOOLEAN NOT NULL DEFAULT false, -- true if the prompt is a task for a subagent
    message_text VARCHAR USING COMPRESSION zstd, -- a message, thought, summary or to-do list
    tool_name VARCHAR, -- the tool, as the runtime names it
    call_id VARCHAR, -- the id that joins a tool call to its result
    tool_input VARCHAR USING COMPRESSION zstd, -- the tool's other arguments, as JSON unless cut
    command VARCHAR, -- a shell command line
    exit_code BIGINT, -- the command's exit code, or NULL if the runtime does not report it
    duration_ms BIGINT, -- how long the tool ran
    output VARCHAR USING COMPRESSION zstd, -- the head and tail of what the tool returned
    failed BOOLEAN NOT NULL DEFAULT false, -- true if the command or tool failed
    file_path VARCHAR, -- the file that was read or changed
    file_operation VARCHAR, -- read, create, modify or delete
    diff VARCHAR USING COMPRESSION zstd, -- the head and tail of the change
    mcp_server VARCHAR, -- the MCP server that was called
    mcp_tool VARCHAR, -- the tool on that server
    source_harness VARCHAR, -- on session.handoff, the runtime that the work came from
    source_session_id VARCHAR, -- on session.handoff, the session that the work came from
    source_known BOOLEAN, -- on session.handoff, true if the store has the source session
    source_directory VARCHAR, -- on session.handoff, the directory where the source session began
    handoff_depth INTEGER, -- on session.handoff, the length of the longest chain to here, from 1
    verified BOOLEAN, -- on session.handoff, true if it matches a handoff that Beacon issued
    brief_id VARCHAR, -- the id of a brief that appears in its text
    input_tokens BIGINT, -- on token.usage, input tokens, excluding both cache counts
    output_tokens BIGINT, -- on token.usage, output tokens, including reasoning
    cache_read_tokens BIGINT, -- on token.usage, input read from the provider's cache
    cache_write_tokens BIGINT, -- on token.usage, input written to the provider's cache
    cache_write_1h_tokens BIGINT, -- the part of cache_write_tokens that is kept for an hour
    reasoning_tokens BIGINT, -- the part of output_tokens that was reasoning
    rewound_to BIGINT, -- on session.rewound, the first position that the user undid
    superseded BOOLEAN NOT NULL DEFAULT false, -- true if a rewind undid it; it is still counted
    redacted BOOLEAN NOT NULL DEFAULT false, -- true if a secret was removed from its text
    truncated BOOLEAN NOT NULL DEFAULT false, -- true if some of its text was cut
    attributes JSON, -- fields that have no column
    is_fact BOOLEAN NOT NULL DEFAULT true, -- true if this row is also in facts
    digest UBIGINT NOT NULL, -- a hash of the content, which Beacon uses to detect changes
    prompt_kind VARCHAR, -- how a person gave the prompt: typed, queued, feedback, answer or command
    service_tier VARCHAR, -- on token.usage, a tier with its own price, such as fast or priority
    inference_geo VARCHAR, -- on token.usage, the region that the call was limited to, such as us
    web_searches BIGINT, -- on token.usage, the searches that the provider ran and charges for
    is_total BOOLEAN DEFAULT false, -- on token.usage, true if the row sums several model calls
    reported_cost_usd DOUBLE, -- the cost that the runtime itself recorded
    record_hash BIGINT, -- a hash shared by a record and its copies in forks that are not marked
    withdrawn VARCHAR, -- why the row is never a fact: misread, a fork's copy, or unlinked
    reader_version INTEGER, -- the last reader version to find it; NULL if its source changed since
    evidence VARCHAR, -- on session.handoff, what the link comes from, such as marker or plan
    kind VARCHAR, -- on session.handoff, continuation, context or delegation
    project VARCHAR, -- its session's project, which a repository's worktrees and clones share
    repository VARCHAR, -- its session's git remote, without credentials
    source_project VARCHAR, -- on session.handoff, the source session's project
    user VARCHAR, -- the account that captured it, or the one that its sender names
    source_repository VARCHAR, -- on session.handoff, the source session's git remote
    chain_cost_usd DOUBLE, -- on session.handoff, the known cost of the earlier sessions until then
    source_read_secret BOOLEAN, -- on session.handoff, true if one of them read a redacted secret
    origin VARCHAR -- the id of the store that it was pulled from; NULL for this machine's own rows
);

CREATE TABLE internal.sessions (
    harness VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL,
    title VARCHAR,
    title_rank BIGINT NOT NULL DEFAULT 0,
    directory VARCHAR,
    branch VARCHAR,
    parent_session_id VARCHAR,
    relation VARCHAR,
    source_path VARCHAR,
    source_present BOOLEAN NOT NULL,
    revision BIGINT NOT NULL,
    project VARCHAR,
    repository VARCHAR,
    -- The project is inferred from these three, which store/projects.py explains.
    root VARCHAR,
    remote VARCHAR,
    project_state VARCHAR,
    origin VARCHAR
);

CREATE TABLE internal.prices (
    model VARCHAR NOT NULL,
    valid_from DATE NOT NULL,
    valid_until DATE NOT NULL,
    above_tokens BIGINT NOT NULL,
    up_to_tokens BIGINT NOT NULL,
    input DOUBLE,
    output DOUBLE,
    cache_read DOUBLE,
    cache_write DOUBLE,
    cache_write_1h DOUBLE,
    web_search DOUBLE,
    service_tier VARCHAR DEFAULT '',
    -- The source is config, list or none. After an upgrade it is NULL until the model is repriced.
    source VARCHAR
);

CREATE TABLE internal.alerts (
    alert_id UUID NOT NULL,
    revision BIGINT NOT NULL,
    timestamp TIMESTAMP NOT NULL,
    rule_id VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    severity VARCHAR NOT NULL,
    posture VARCHAR NOT NULL,
    harness VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    event_ids UUID[] NOT NULL,
    -- These three describe the last event, so that its duplicate from another channel raises no
    -- second alert.
    echo VARCHAR NOT NULL,
    road INTEGER NOT NULL,
    has_shared_id BOOLEAN NOT NULL,
    status VARCHAR DEFAULT 'open',
    note VARCHAR,
    status_changed_at TIMESTAMP,
    -- This is the revision at which the alert became due to the sinks. It is NULL for history.
    queued_revision BIGINT,
    -- These two are set only for a threshold.
    total DOUBLE,
    event_count BIGINT,
    -- If events that arrived late moved a threshold's alert, this is the alert that stands for it.
    replaced_by UUID,
    -- If the reason names fields, this is the reason for a destination that gets no text.
    reason_without_text VARCHAR,
    -- This is the id of the store that it came from, or NULL if it was not pulled.
    origin VARCHAR,
    -- If another machine raised it, these are the `revision` and `status_changed_at` that it last
    -- reported. `sender_revision` is NULL only for an alert that was raised here.
    sender_revision BIGINT,
    sender_changed_at TIMESTAMP
);

-- The sessions that used the briefs which Beacon issued. A row outlives the brief and its record.
CREATE TABLE internal.brief_uses (
    brief_id VARCHAR NOT NULL,
    source_harness VARCHAR NOT NULL,
    source_session_id VARCHAR NOT NULL,
    harness VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL,
    verified BOOLEAN NOT NULL
);

-- The sessions that are kept out of the store. A row that has only its key is a forgotten session.
CREATE TABLE internal.tombstones (
    harness VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL,
    -- If this is set, the session was pruned, and only its events up to this time are kept out.
    until TIMESTAMP,
    -- If this is set, the session is kept out for as long as `[capture] exclude` has this entry.
    excluded_by VARCHAR,
    -- This replaces `until` for polled events, if the pruned session's transcript has no times.
    until_position BIGINT
);

-- The last revision that each rule has seen.
CREATE TABLE internal.rule_progress (rule_id VARCHAR NOT NULL, revision BIGINT NOT NULL);

-- The runtimes whose first import is over.
CREATE TABLE internal.imported (harness VARCHAR NOT NULL);

-- Old events that a newer reader has just found or changed. Alerts on them are stored, not sent.
CREATE TABLE internal.uncovered (event_id UUID NOT NULL);

-- The last revision that has been searched for history which one session copied from another.
CREATE TABLE internal.copy_progress (revision BIGINT NOT NULL);

-- The last revision that has been searched for links. Rows up to `old_until` were stored before
-- the search began, so alerts on their links are not sent.
CREATE TABLE internal.link_progress (
    revision BIGINT NOT NULL,
    old_until BIGINT NOT NULL,
    infers BOOLEAN NOT NULL
);

-- The last revision that the links' `chain_cost_usd` and `source_read_secret` take into account,
-- and a hash of the prices that were used.
CREATE TABLE internal.history_progress (revision BIGINT NOT NULL, prices UBIGINT NOT NULL);

-- Hashes of a few short runs of words from each prompt, reply and plan, for finding pasted text.
CREATE TABLE internal.fingerprints (
    hash UINTEGER NOT NULL,
    event_id UUID NOT NULL,
    timestamp TIMESTAMP NOT NULL,
    is_prompt BOOLEAN NOT NULL
);

-- What the search for links found at each event. The best claim on two sessions is their link.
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
    -- The passage or file that was handed over. If many sessions got it, it is boilerplate.
    item VARCHAR,
    max_targets INTEGER
);

-- The session that each OpenTelemetry trace turned out to be a part of.
CREATE TABLE internal.traces (
    harness VARCHAR NOT NULL,
    trace_id VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL
);

-- The newest copy of each event and session that was pulled, as its sender dated it.
CREATE TABLE internal.pulled_versions (
    id UUID NOT NULL,
    written_at TIMESTAMP NOT NULL,
    revision BIGINT NOT NULL,
    -- This is when the stored text was written, which a newer copy without text leaves as it is.
    text_at TIMESTAMP
);

-- The rows behind the view `lineage`. `store/branches.py` describes them.
CREATE TABLE internal.branches (
    number INTEGER NOT NULL,
    root_harness VARCHAR NOT NULL,
    root_session_id VARCHAR NOT NULL,
    depth INTEGER NOT NULL,
    harnesses VARCHAR[] NOT NULL,
    session_ids VARCHAR[] NOT NULL,
    above INTEGER[][] NOT NULL
);
