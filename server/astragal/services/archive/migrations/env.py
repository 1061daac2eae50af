"""Alembic runs this, on a connection whose transaction the caller has begun."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="astragal_migrations")
context.run_migrations()
