CREATE TABLE internal.barred (
    harness VARCHAR NOT NULL,
    session_id VARCHAR NOT NULL,
    until TIMESTAMP,
    excluded_by VARCHAR,
    until_position BIGINT
);
