"""The `taskflow` command in the test's own process, which spares starting Python for each call."""

import json
import shlex

from click.testing import CliRunner

from taskflow.cli.main import main


class Shell:
    def __init__(self, home):
        self.environment = {"TASKFLOW_HOME": str(home)}

    def __call__(self, line, *, stdin="", code=0):
        """Run what would follow `taskflow`, and check its exit code."""
        finished = CliRunner().invoke(
            main, shlex.split(line), input=stdin, env=self.environment, catch_exceptions=False
        )
        assert finished.exit_code == code, finished.output
        return finished

    def json(self, line):
        return json.loads(self(f"{line} --json").stdout)
