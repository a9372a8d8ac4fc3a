"""The subcommands. Each only parses, calls and prints."""
