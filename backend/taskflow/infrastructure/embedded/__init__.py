"""The private Postgres and Redis that run when no URLs are set. Begin at `servers.py`."""
