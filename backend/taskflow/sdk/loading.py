"""Finds the App that `--app` names."""

import importlib
import sys
import traceback
from pathlib import Path

from taskflow.domain.errors import StartupError
from taskflow.sdk.app import App


def load_app(reference: str) -> App:
    module_name, _, attribute = reference.partition(":")
    module_name = ".".join(Path(module_name.removesuffix(".py")).parts)
    if not all(module_name.split(".")) or module_name.startswith("/"):
        raise StartupError(
            f"{reference!r} names no module under {Path.cwd()}: give --app as module:attribute"
        )
    attribute = attribute or "app"
    sys.path.insert(0, str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(
            f"{error.name}."
        ):
            raise StartupError(
                f"there is no module {module_name!r} in {Path.cwd()} or in this environment: "
                "give --app as module:attribute"
            ) from None
        raise StartupError(f"importing {module_name} failed\n{_users_part(error)}") from None
    app = getattr(module, attribute, None)
    if not isinstance(app, App):
        raise StartupError(
            f"{module_name} has no App named {attribute!r}: give --app as module:attribute"
        )
    for name, job in app.jobs.items():
        try:
            _ = job.signature
        except (NameError, TypeError) as error:
            raise StartupError(
                f"the annotations of the job {name!r} are unusable: {error}"
            ) from None
    return app


def _users_part(error: BaseException) -> str:
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [frame for frame in trace.stack[1:] if "importlib" not in frame.filename]
    return "".join(trace.format()).rstrip()
