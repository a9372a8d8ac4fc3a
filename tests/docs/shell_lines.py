"""Reads a shell block far enough to find its `taskflow` commands."""

import itertools
import shlex

import click

from taskflow.cli.main import main


def lines(script):
    return [line for line in script.replace("\\\n", "").splitlines() if line.strip()]


def _words(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def _is_operator(word):
    return set(word) <= set("|&;<>()")


def is_plain(line):
    """Whether it is one `taskflow` command, which needs no shell."""
    return line.startswith("taskflow ") and not any(map(_is_operator, _words(line)))


def taskflow_arguments(line):
    for _, group in itertools.groupby(_words(line), _is_operator):
        words = list(group)
        if "taskflow" in words and words[0] != "pg_dump":  # There it names the schema.
            yield words[words.index("taskflow") + 1 :]


def parse(arguments):
    """Raises for an unknown command or option, and runs nothing."""
    command = main
    while arguments and isinstance(command, click.Group) and not arguments[0].startswith("-"):
        name, *arguments = arguments
        command = command.get_command(click.Context(command), name)
        assert command, f"no such command: {name}"
    _, extra, _ = command.make_parser(click.Context(command)).parse_args(arguments)
    assert not extra
