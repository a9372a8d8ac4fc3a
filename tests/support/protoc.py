"""Generates the gRPC code from taskflow.proto. `make proto` runs it."""

import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "backend"
PROTO = "taskflow/api/grpc/v1/taskflow.proto"


def generate(folder):
    outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
    command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, PROTO]
    subprocess.run(command, cwd=SOURCES, check=True)


if __name__ == "__main__":
    generate(SOURCES)
