"""Encrypts secrets with a key that is not in the database."""

import contextlib
import hashlib
import os
import secrets
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from taskflow.application.ports.definitions import Sealed
from taskflow.domain.errors import Conflict

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

KEY_FILE = "secret.key"
_NONCE = 12


def key_id_of(text: str) -> str:
    return hashlib.sha256(_key_of(text)).hexdigest()[:12]


def _key_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


class AesCipher:
    """The key is the setting or else a file in the home, which the first secret creates."""

    def __init__(self, key: str | None, home: Path) -> None:
        self._key = key
        self._file = home / KEY_FILE

    def seal(self, name: str, value: str) -> Sealed:
        if not self._key and not self._file.exists():
            self._create_file()
        key_id, aes = self._load()
        nonce = os.urandom(_NONCE)
        # Bound to its name, so that rows cannot be swapped.
        return Sealed(key_id, nonce + aes.encrypt(nonce, value.encode(), name.encode()))

    def unseal(self, name: str, sealed: Sealed) -> str:
        key_id, aes = self._load()
        if key_id != sealed.key_id:
            raise Conflict(
                f"the secret {name} was encrypted with another key than this worker's: "
                "give every server and worker the same TASKFLOW_SECRET_KEY"
            )
        return aes.decrypt(sealed.data[:_NONCE], sealed.data[_NONCE:], name.encode()).decode()

    def _load(self) -> tuple[str, "AESGCM"]:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        try:
            text = self._key or self._file.read_text().strip()
        except OSError:
            raise Conflict(
                "this worker has no key for secrets: set TASKFLOW_SECRET_KEY as on the server, "
                f"or to the contents of {KEY_FILE} in the server's home"
            ) from None
        return key_id_of(text), AESGCM(_key_of(text))

    def _create_file(self) -> None:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=self._file.parent) as draft:
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            # Of two servers on one home, the first wins.
            with contextlib.suppress(FileExistsError):
                self._file.hardlink_to(draft.name)
