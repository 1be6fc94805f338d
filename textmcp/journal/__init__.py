"""One session as one SQLite file: schema, writer, reader and redaction."""
