"""Where each system's code lives. Peers are installed on first use, each on its own."""

import json
import shutil
import sys
from pathlib import Path

from tests.bench.processes import output_of

PROJECT = Path(__file__).resolve().parents[2]
ROOT = PROJECT / ".bench"
UV = PROJECT / ".tools" / "bin" / "uv"
INSTALL_TIMEOUT = 600


class ProjectEnvironment:
    """The Python environment that runs the benchmark, and so holds TaskFlow."""

    def __init__(self):
        self.bin = Path(sys.executable).parent
        self.variables = {}

    def ensure(self):
        pass

    def version(self, package):
        return python_package_version(self.bin, package)


class PeerEnvironment:
    def __init__(self, name, *packages):
        self.folder = ROOT / name
        self.packages = packages
        self.variables = {}

    def ensure(self):
        """Install the packages, unless an earlier run finished installing this very list."""
        receipt = self.folder / "installed"
        wanted = " ".join(self.packages)
        if receipt.exists() and receipt.read_text() == wanted:
            return
        print(f"Installing {wanted}", file=sys.stderr)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        for command in self.install_commands():
            output_of(command, INSTALL_TIMEOUT, cwd=self.folder)
        receipt.write_text(wanted)


class PythonEnvironment(PeerEnvironment):
    def __init__(self, name, *packages):
        super().__init__(name, *packages, "uvloop")
        self.bin = self.folder / "bin"

    def install_commands(self):
        yield [UV, "venv", "--no-project", "--python", sys.executable, self.folder]
        python = self.bin / "python"
        yield [UV, "pip", "install", "--compile-bytecode", "--python", python, *self.packages]

    def version(self, package):
        return python_package_version(self.bin, package)


class NodeEnvironment(PeerEnvironment):
    def __init__(self, name, *packages):
        super().__init__(name, *packages)
        self.modules = self.folder / "node_modules"
        self.variables = {"NODE_PATH": str(self.modules)}

    def install_commands(self):
        yield ["npm", "init", "--yes"]
        yield ["npm", "install", "--no-audit", "--no-fund", "--no-package-lock", *self.packages]

    def version(self, package):
        manifest = json.loads((self.modules / package / "package.json").read_text())
        return f"{manifest['version']} (Node {output_of(['node', '--version'])})"


def python_package_version(folder, package):
    script = f"from importlib.metadata import version; print(version({package!r}))"
    return output_of([folder / "python", "-c", script])
