"""Puts the dashboard in the wheel and the sdist. An editable install does without, and Node too."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DashboardHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            toolchain = Path(self.root, "frontend/toolchain.py")
            subprocess.run([sys.executable, toolchain, "build"], check=True)
