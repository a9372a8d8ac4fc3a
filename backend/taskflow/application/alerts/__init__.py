"""Keeping alert rules, watching for what they name, and telling their recipients."""
