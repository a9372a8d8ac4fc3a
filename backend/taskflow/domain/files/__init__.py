"""Definitions as files: our own format, and those that people move in from."""
