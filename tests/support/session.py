from pywi import errors
from pywi.client import Client, named_row
from pywi.deploy.names import rename


class Session(Client):
    """A client that also runs plain SQL, written with `wi.` whatever the schema is called."""

    def __init__(self, connection, install):
        super().__init__(connection, install.schema)
        self.dsn = install.dsn
        self.admin_dsn = install.admin_dsn

    def sql(self, query, params=None):
        """The rows, as named tuples."""
        with errors.translated(), self.connection.cursor(row_factory=named_row) as cursor:
            cursor.execute(rename(query, self.schema), params)
            return cursor.fetchall() if cursor.description is not None else []

    def column(self, query, params=None):
        return [value for (value,) in self.sql(query, params)]

    def value(self, query, params=None):
        [value] = self.column(query, params)
        return value

    def commit(self):
        with errors.translated():
            self.connection.commit()

    def rollback(self):
        self.connection.rollback()
