ALTER TABLE internal.barred ADD COLUMN until_position BIGINT;
