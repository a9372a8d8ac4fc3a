"""Use cases, one class per noun. Permissions and validation live here."""
