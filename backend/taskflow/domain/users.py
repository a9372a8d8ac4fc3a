"""People, their roles, and who may do what."""

import re
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from taskflow.domain.documents import Document, Value, View
from taskflow.domain.errors import Forbidden, InvalidInput

Password = Annotated[str, Meta(min_length=8, max_length=1024)]


class Role(StrEnum):
    """Each role includes the ones before it."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"


_RANK = {role: rank for rank, role in enumerate(Role)}


class User(View):
    id: str
    email: str
    role: Role
    created_at: datetime


class Actor(Value, frozen=True):
    """Whoever is asking: a person, or a program that holds a credential."""

    id: str
    role: Role
    email: str | None = None
    key: str | None = None
    """The name of its API key."""
    job_ids: frozenset[str] | None = None
    """Set for a key that is limited to these jobs."""

    @property
    def name(self) -> str:
        """As records of who did what show it."""
        return self.email or (f"key {self.key}" if self.key else f"{self.id} {self.role}")

    def holds(self, role: Role) -> bool:
        return _RANK[self.role] >= _RANK[role]

    @property
    def reach(self) -> tuple[int, ...] | None:
        """`job_ids`, as a filter takes them."""
        return None if self.job_ids is None else tuple(map(int, self.job_ids))

    def require(self, role: Role, action: str) -> None:
        """It refuses a key that is limited to jobs, so that an action is closed until opened."""
        self.require_on_own_jobs(role, action)
        if self.job_ids is not None:
            raise Forbidden(f"a key that is limited to jobs cannot {action}")

    def require_on_own_jobs(self, role: Role, action: str) -> None:
        """The caller goes on to `check_reaches` each job, or filters by `reach`."""
        if not self.holds(role):
            raise Forbidden(f"it takes the {role} role to {action}; yours is {self.role}")

    def reaches(self, job_id: str | int) -> bool:
        return self.job_ids is None or str(job_id) in self.job_ids

    def check_reaches(self, job_id: str | int) -> None:
        if not self.reaches(job_id):
            raise Forbidden(f"the key {self.key} is limited to other jobs")


# Whoever can read the home or the database can already do anything.
LOCAL_ADMIN = Actor("local", Role.ADMIN)
# TaskFlow itself, acting on a declaration, a schedule or a replay. The audit log leaves it out.
SYSTEM = Actor("system", Role.ADMIN)


class Login(Document):
    email: Annotated[str, Meta(max_length=320)]
    password: Annotated[str, Meta(max_length=1024)]


class Registration(Document):
    email: str
    password: Password
    setup_token: str = ""


class NewUser(Document):
    email: str
    password: Password
    role: Role = Role.VIEWER


class UserChange(Document, omit_defaults=True):
    role: Role | None = None
    password: Password | None = None


class PasswordChange(Document):
    current_password: Annotated[str, Meta(max_length=1024)]
    password: Password


class Setup(View):
    pending: bool


class Session(View):
    token: str
    user: User


def normal_email(email: str) -> str:
    return email.strip().lower()


def checked_email(email: str) -> str:
    email = normal_email(email)
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@ /]+@[^@ /]+", email):
        raise InvalidInput("email", "is not an email address")
    return email
