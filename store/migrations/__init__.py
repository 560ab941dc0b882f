"""Upgrade an older store to this format. `upgrade-N.sql` leads from format N - 1 to N."""

import os
from pathlib import Path

from ...core.account import account_name
from ..database import Database
from ..lineage import rebuild_lineage
from ..sql import views_sql

FORMAT = 3


def upgrade(database: Database) -> None:
    """Run every missing upgrade in one transaction, so a crash leaves the older format intact."""
    database.run("SET VARIABLE host = $host", host=os.uname().nodename)
    database.run("SET VARIABLE user = $user::VARCHAR", user=account_name())
    with database.transaction():
        for step in range(database.format + 1, FORMAT + 1):
            database.run(Path(__file__).with_name(f"upgrade-{step}.sql").read_text("utf-8"))
        database.run(views_sql())
        rebuild_lineage(database)
        database.run(f"UPDATE internal.store SET format = {FORMAT}")
    database.format = FORMAT
