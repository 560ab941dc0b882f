-- This file creates the view on which all others rest. Views and macros are saved in the store, so
-- they use only SQL that DuckDB 1.4 reads. That rules out if(), which later versions save in a form
-- unknown to 1.4.
--
-- A public view reads no view of the schema `internal`. When a copy is attached under another
-- name, DuckDB would look for that view's tables in the current database, and not in the copy.

CREATE OR REPLACE VIEW facts AS -- one row per action, which is events without duplicates
SELECT * FROM events WHERE is_fact;
