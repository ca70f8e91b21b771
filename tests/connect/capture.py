"""Debezium's PostgreSQL source on a table, and sinks that keep copies of it."""

import hashlib
import itertools

from support.connect import PASSWORD
from support.ports import LOOPBACK
from support.wait import eventually

from .database import Database
from .sinks import DEBEZIUM_SINK
from .stack import JSON, Connector, Site

SOURCE = {
    "connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput",
    "database.hostname": LOOPBACK, "database.dbname": "postgres", "database.password": PASSWORD,
    "database.sslmode": "disable", "key.converter": JSON, "value.converter": JSON,
    "topic.creation.default.partitions": 1, "topic.creation.default.replication.factor": 1,
    "poll.interval.ms": 50, "status.update.interval.ms": 200, "retriable.restart.connector.wait.ms": 500,
    "slot.max.retries": 1, "slot.retry.delay.ms": 100,
}
ROWS_OF_A_CHANGE = 50

_numbers = itertools.count()


def checksum(database: Database, table: str) -> tuple[int, str]:
    """Return the count of a table's rows, and a digest of them all."""
    rows = database.sql(f"SELECT id, value FROM {table} ORDER BY id")
    return len(rows), hashlib.sha256("\n".join(rows).encode()).hexdigest()


class Source(Connector):
    """Its table, role, publication and slot are all named `own`. The table has rows before it starts."""

    def __init__(self, site: Site, name: str, writes_heartbeats: bool = False, **settings: object) -> None:
        self.own = own = f"captured_{next(_numbers)}"
        self.topic, self._changes = f"{own}.public.{own}", 0
        site.client.ask("create", site.servers, self.topic, "1")
        site.database.sql(f"CREATE ROLE {own} LOGIN REPLICATION PASSWORD '{PASSWORD}';"
                          f"CREATE TABLE {own} (id int PRIMARY KEY, value text); GRANT ALL ON {own} TO {own};"
                          f"CREATE PUBLICATION {own} FOR TABLE {own}")
        self.site = site
        self.change()
        if writes_heartbeats:
            settings["heartbeat_action_query"] = f"UPDATE {own} SET value = now() WHERE id = 1"
        super().__init__(site, name, {**SOURCE, "database.port": site.database.port, "database.user": own,
                                      "topic.prefix": own, "slot.name": own, "publication.name": own,
                                      "table.include.list": f"public.{own}"}, **settings)

    def change(self) -> None:
        """Insert some rows, update some and delete one."""
        first = self._changes * ROWS_OF_A_CHANGE
        last = first + ROWS_OF_A_CHANGE - 1
        self._changes += 1
        self.site.database.sql(
            f"INSERT INTO {self.own} SELECT n, md5(n::text) FROM generate_series({first}, {last}) n;"
            f"UPDATE {self.own} SET value = md5(value) WHERE id % 7 = {self._changes % 7};"
            f"DELETE FROM {self.own} WHERE id = {first // 2}")

    def wait_until_it_streams(self) -> None:
        """Change the table, once it has a slot, and wait until it has committed an offset from after that."""
        eventually(lambda: self.slot("active") == ["t"])
        begun = int(self.site.database.sql("SELECT pg_current_wal_insert_lsn() - '0/0'")[0])
        self.change()
        eventually(lambda: self.site.worker.tell("GET", self.name, "/offsets")["offsets"],
                   lambda offsets: any(one["partition"]["server"] == self.own
                                       and one["offset"].get("lsn_proc", 0) > begun for one in offsets))

    def slot(self, column: str) -> list[str]:
        """Return a column of its slot's row, or nothing if there is no slot."""
        return self.site.database.sql(f"SELECT {column} FROM pg_replication_slots WHERE slot_name = '{self.own}'")

    def end_sessions(self) -> None:
        """Cut its connections, and wait until they have ended."""
        self.site.database.sql(f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
                               f"WHERE usename = '{self.own}'")


class Copy(Connector):
    """Debezium's JDBC sink on a source's topic. Its table and its user are both named `own`."""

    def __init__(self, source: Source, name: str, database: Database, **settings: object) -> None:
        self.source, self.database = source, database
        self.own = own = f"copy_{next(_numbers)}"
        database.add_user(own)
        database.sql(f"CREATE TABLE {own} (id int PRIMARY KEY, value text); GRANT ALL ON {own} TO {own}")
        super().__init__(source.site, name, {
            **DEBEZIUM_SINK, "topics": source.topic, "connection.url": database.url, "connection.username": own,
            "collection.name.format": own, "key.converter": JSON, "primary.key.mode": "record_key",
            "delete.enabled": True}, **settings)

    def wait_until_whole(self) -> None:
        """Wait until it has the count and the checksum of the source's table."""
        wanted = checksum(self.site.database, self.source.own)
        eventually(lambda: checksum(self.database, self.own), lambda seen: seen == wanted)
