"""Database triggers that fill the outbox, on SQLite and PostgreSQL.

Django's signals miss `update`, `bulk_create`, raw SQL and other programs. A trigger sees every write, and
what it adds to the outbox is committed or rolled back with that write.
"""

from django.db import connections

# Each query gives the users whose posts depend on a row of its table.
OWNERS = {
    "bookmarks_bookmark": "SELECT {row}.user_id",
    "taggit_taggeditem": "SELECT user_id FROM bookmarks_bookmark WHERE id = {row}.object_id",
    "taggit_tag": "SELECT user_id FROM bookmarks_bookmark WHERE id IN "
    "(SELECT object_id FROM taggit_taggeditem WHERE tag_id = {row}.id)",
    "auth_user": "SELECT {row}.id",
}
ROWS = {"insert": ["NEW"], "update": ["OLD", "NEW"], "delete": ["OLD"]}
EVENTS = [(table, event) for table in OWNERS for event in ROWS if table != "auth_user" or event == "delete"]

NOTE = "INSERT INTO bookmarks_outbox (user_id) {owners}"
CREATE = {
    "sqlite": "CREATE TRIGGER IF NOT EXISTS {name} AFTER {event} ON {table} BEGIN {note}; END",
    "postgresql": """
        CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN {note}; RETURN NULL; END $$;
        CREATE OR REPLACE TRIGGER {name} AFTER {event} ON {table} FOR EACH ROW EXECUTE FUNCTION {name}()""",
}
DROP = {"sqlite": "DROP TRIGGER IF EXISTS {name}", "postgresql": "DROP FUNCTION IF EXISTS {name} CASCADE"}


def create(using, **_):
    """Create the triggers, and have every user copied, since no trigger saw what was written before."""
    connection = connections[using]
    if "bookmarks_outbox" not in connection.introspection.table_names():
        return  # This app has not been migrated yet.
    with connection.cursor() as cursor:
        for table, event in EVENTS:
            name = f"outbox_{table}_{event}"
            note = NOTE.format(owners=" UNION ".join(OWNERS[table].format(row=row) for row in ROWS[event]))
            cursor.execute(CREATE[connection.vendor].format(name=name, event=event, table=table, note=note))
        cursor.execute(NOTE.format(owners="SELECT id FROM auth_user"))


def drop(using, **_):
    """Drop the triggers."""
    connection = connections[using]
    with connection.cursor() as cursor:
        for table, event in EVENTS:
            cursor.execute(DROP[connection.vendor].format(name=f"outbox_{table}_{event}"))
