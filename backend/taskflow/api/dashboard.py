"""Serves the dashboard at every address that the API does not own."""

import functools
import gzip
import hashlib
import mimetypes
from pathlib import Path
from typing import Any

from litestar import Request, Response
from litestar.exceptions import NotFoundException

from taskflow.api.rest.problems import problem_response
from taskflow.domain.errors import NotFound

FOLDER = Path(__file__).with_name("static")

# A miss under one of these is an error, and a program must not be given a page in its place.
_NOT_PAGES = {"api", "assets", "health", "metrics", "ready", "schema", "socket.io"}

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class _File:
    def __init__(self, path: Path) -> None:
        self.content = path.read_bytes()
        self.media_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
        self.headers = _SECURITY_HEADERS | {
            # An asset's name holds the hash of its content.
            "Cache-Control": (
                "public, max-age=31536000, immutable"
                if path.parent.name == "assets"
                else "no-cache"
            ),
            "ETag": f'W/"{hashlib.sha256(self.content).hexdigest()[:32]}"',
            "Vary": "Accept-Encoding",
        }

    @functools.cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.content, 6)

    def answer(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        if self.headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(b"", status_code=304, headers=self.headers)
        content, headers = self.content, self.headers
        if "gzip" in request.headers.get("accept-encoding", ""):
            content, headers = self.compressed, headers | {"Content-Encoding": "gzip"}
        return Response(content, status_code=200, media_type=self.media_type, headers=headers)


@functools.lru_cache(1)
def _files(folder: Path, _built_at: int) -> dict[str, _File]:
    """By address, so that nothing a caller sends is ever used as a path."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {f"/{path.relative_to(folder)}": _File(path) for path in paths}


def page_or_problem(request: Request[Any, Any, Any], error: NotFoundException) -> Response[Any]:
    """Answers what matched no route. A catch-all route would turn the API's 404s into 405s."""
    path = request.scope["path"]
    if request.scope.get("method") not in ("GET", "HEAD"):
        return problem_response(request, error)
    is_page = path.lstrip("/").partition("/")[0] not in _NOT_PAGES
    try:
        files = _files(FOLDER, (FOLDER / "index.html").stat().st_mtime_ns)
    except FileNotFoundError:
        unbuilt = NotFound("the dashboard is not built: run `make dashboard`")
        return problem_response(request, unbuilt if is_page else error)
    file = files.get(path) or (files["/index.html"] if is_page else None)
    return file.answer(request) if file else problem_response(request, error)
