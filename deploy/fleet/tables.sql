-- The files as they lie, resent rows included. The tables are external, so dropping one deletes
-- nothing. They have no partitions, so a new machine or day shows without being registered.

CREATE SCHEMA IF NOT EXISTS $schema;

DROP TABLE IF EXISTS beacon_files_events;
CREATE TABLE beacon_files_events (
    event_id VARCHAR,
    fact_id VARCHAR,
    revision BIGINT,
    timestamp TIMESTAMP(6),
    host VARCHAR,
    action VARCHAR,
    category VARCHAR,
    fidelity VARCHAR,
    severity VARCHAR,
    harness VARCHAR,
    harness_version VARCHAR,
    collection_method VARCHAR,
    road INTEGER,
    session_id VARCHAR,
    position BIGINT,
    turn_id VARCHAR,
    directory VARCHAR,
    branch VARCHAR,
    model VARCHAR,
    prompt_text VARCHAR,
    delegated BOOLEAN,
    message_text VARCHAR,
    tool_name VARCHAR,
    call_id VARCHAR,
    tool_input VARCHAR,
    command VARCHAR,
    exit_code BIGINT,
    duration_ms BIGINT,
    output VARCHAR,
    failed BOOLEAN,
    file_path VARCHAR,
    file_operation VARCHAR,
    diff VARCHAR,
    mcp_server VARCHAR,
    mcp_tool VARCHAR,
    source_harness VARCHAR,
    source_session_id VARCHAR,
    source_known BOOLEAN,
    source_directory VARCHAR,
    handoff_depth INTEGER,
    verified BOOLEAN,
    brief_id VARCHAR,
    input_tokens BIGINT,
    output_tokens BIGINT,
    cache_read_tokens BIGINT,
    cache_write_tokens BIGINT,
    cache_write_1h_tokens BIGINT,
    reasoning_tokens BIGINT,
    rewound_to BIGINT,
    superseded BOOLEAN,
    redacted BOOLEAN,
    truncated BOOLEAN,
    attributes VARCHAR,
    is_fact BOOLEAN,
    store_id VARCHAR,
    written_at TIMESTAMP(6)
) WITH (format = 'PARQUET', external_location = '$location/v1/events');

DROP TABLE IF EXISTS beacon_files_sessions;
CREATE TABLE beacon_files_sessions (
    harness VARCHAR,
    session_id VARCHAR,
    title VARCHAR,
    directory VARCHAR,
    branch VARCHAR,
    started_at TIMESTAMP(6),
    updated_at TIMESTAMP(6),
    parent_session_id VARCHAR,
    relation VARCHAR,
    prompts BIGINT,
    commands BIGINT,
    failed_commands BIGINT,
    file_changes BIGINT,
    input_tokens BIGINT,
    output_tokens BIGINT,
    cache_read_tokens BIGINT,
    cache_write_tokens BIGINT,
    cost_usd DOUBLE,
    source_present BOOLEAN,
    host VARCHAR,
    store_id VARCHAR,
    revision BIGINT,
    written_at TIMESTAMP(6)
) WITH (format = 'PARQUET', external_location = '$location/v1/sessions');

DROP TABLE IF EXISTS beacon_files_links;
CREATE TABLE beacon_files_links (
    source_harness VARCHAR,
    source_session_id VARCHAR,
    target_harness VARCHAR,
    target_session_id VARCHAR,
    linked_at TIMESTAMP(6),
    collection_methods ARRAY(VARCHAR),
    verified BOOLEAN,
    host VARCHAR,
    store_id VARCHAR,
    revision BIGINT,
    written_at TIMESTAMP(6)
) WITH (format = 'PARQUET', external_location = '$location/v1/links');

DROP TABLE IF EXISTS beacon_files_alerts;
CREATE TABLE beacon_files_alerts (
    alert_id VARCHAR,
    timestamp TIMESTAMP(6),
    rule_id VARCHAR,
    title VARCHAR,
    severity VARCHAR,
    harness VARCHAR,
    session_id VARCHAR,
    reason VARCHAR,
    event_ids ARRAY(VARCHAR),
    host VARCHAR,
    store_id VARCHAR,
    revision BIGINT,
    written_at TIMESTAMP(6)
) WITH (format = 'PARQUET', external_location = '$location/v1/alerts');
