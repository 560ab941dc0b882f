"""Describe the public tables, using the comments in the SQL files that create them."""

import re

from ..database import Row
from ..locks import reading
from ..sql import tables_sql, views_sql

_PUBLIC_NAME = re.compile(
    r"CREATE (?:OR REPLACE )?(?:TABLE|VIEW|MACRO) (\w+(?:\(id\))?) .*?-- (.+)"
)
_PUBLIC_COLUMN = re.compile(r" +(?:.* AS )?(\w+)\b.*? -- (.+)")


def public_schema() -> list[Row]:
    """Return every public column, with the comment at the end of its line in the SQL files."""
    table_comments: dict[str, str] = {}
    column_comments: dict[tuple[str, str], str] = {}
    name = ""
    for line in (tables_sql() + views_sql()).splitlines():
        if line.startswith("CREATE"):
            found = _PUBLIC_NAME.match(line)
            name, description = found.groups() if found else ("", "")
            table_comments[name] = description
        elif name and (found := _PUBLIC_COLUMN.match(line)):
            column_comments[name, found[1]] = found[2]
    with reading() as database:
        return [
            {
                "table": table,
                "table_description": description,
                "column": column.name,
                "type": column.type,
                "description": column_comments.get((table, column.name))
                or column_comments["events", column.name],
            }
            for table, description in table_comments.items()
            if table
            for column in database.columns(f"FROM {table.replace('(id)', '(NULL::VARCHAR)')}")
        ]
