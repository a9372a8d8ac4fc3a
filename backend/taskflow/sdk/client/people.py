"""Users."""

from collections.abc import Iterator

from taskflow.domain.documents import without_nones
from taskflow.domain.users import User
from taskflow.sdk.client.transport import Resource, segment


class Users(Resource):
    """`user` is an email or an ID."""

    def create(self, email: str, password: str, role: str = "viewer") -> User:
        return self._http.post("users", User, {"email": email, "password": password, "role": role})

    def update(self, user: str, *, role: str | None = None, password: str | None = None) -> User:
        change = without_nones({"role": role, "password": password})
        return self._http.send("PATCH", f"users/{segment(user)}", User, change)

    def remove(self, user: str) -> None:
        self._http.delete(f"users/{segment(user)}")

    def list(self) -> Iterator[User]:
        return self._http.items("users", User, None)
