"""Histories of thousands of texts of 60 KB, which no compression makes much smaller."""

import base64
import random
import tarfile

import duckdb

from tests.store.make_fixture import FIXTURES

MANY = 2200
"""This is more than the 2,048 rows that DuckDB reads at a time."""
SESSION = "many-long-prompts"
_RANDOM = random.Random(1)


def long_text(start):
    """Its words are long, since the search for links takes its time by the word."""
    letters = base64.b64encode(_RANDOM.randbytes(45_000), b"xy").decode()
    return " ".join([start, *(letters[at : at + 1500] for at in range(0, len(letters), 1500))])


def wedge_as_the_release_did(home):
    """Lay a store of format 2 whose last sync stored long prompts, and failed in the rules."""
    with tarfile.open(FIXTURES / "format-2.tar.xz") as archive:
        home.write(home.store, archive.extractfile(".beacon/endpoint/beacon.duckdb").read())
    home.write(".beacon/endpoint/state/pending", "")
    lines = (f"{number},{long_text(f'needle acme-{number}')}\n" for number in range(1, MANY + 1))
    prompts = home.write("prompts.csv", "".join(lines))
    with duckdb.connect() as database:
        database.execute(
            f"""ATTACH '{home.store}' AS store (ROW_GROUP_SIZE 8192); USE store;
            INSERT INTO events BY NAME
            SELECT md5(number::VARCHAR)::UUID AS event_id, event_id AS fact_id,
                revision + number AS revision,
                make_timestamp(epoch_us(now())) - to_seconds(3600 - number) AS timestamp,
                'prompt.submitted' AS action, 'prompt' AS category, 'claude_code' AS harness,
                'poll' AS collection_method, '{SESSION}' AS session_id, number AS position,
                '/home/dev/shop' AS directory, text AS prompt_text, number AS digest
            FROM read_csv('{prompts}', auto_detect = false,
                columns = {{number: 'INT', text: 'TEXT'}}), internal.store;
            INSERT INTO internal.sessions BY NAME
            SELECT 'claude_code' AS harness, '{SESSION}' AS session_id, false AS source_present,
                '/home/dev/shop' AS directory, revision FROM internal.store;
            UPDATE internal.store SET revision = revision + {MANY}"""
        )
    prompts.unlink()
