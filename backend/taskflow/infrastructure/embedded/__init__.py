"""A private Postgres and Redis, for when no URLs are set."""
