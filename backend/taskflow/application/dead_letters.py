"""Sorting dead letters into groups, and reading those, which every role may do."""

import re
from collections.abc import Sequence

from taskflow.application.paging import BAD_CURSOR, id_cursor, page_of
from taskflow.application.ports.dead_letters import DeadLetter, DeadLetterStore, GroupFilter
from taskflow.domain.dead_letters import FINGERPRINT, DeadLetterGroup, no_group, signature_of
from taskflow.domain.documents import Page
from taskflow.domain.errors import InvalidInput
from taskflow.domain.jobs import Job
from taskflow.domain.privilege import check_retry_at, is_privileged
from taskflow.domain.users import Actor


class DeadLetterGroups:
    def __init__(self, store: DeadLetterStore) -> None:
        self._store = store

    async def sort(self, ids: Sequence[int]) -> list[tuple[DeadLetter, str]]:
        """Returns those that are new, each with its group. No death is returned twice."""
        letters = [
            (letter, signature_of(letter.report).fingerprint(letter.job_id))
            for letter in await self._store.read_unhandled(ids)
        ]
        new = await self._store.mark_handled(letters) if letters else set()
        return [(letter, group) for letter, group in letters if letter.run_id in new]

    async def get(self, group: str) -> DeadLetterGroup:
        is_fingerprint = re.fullmatch(FINGERPRINT, group)
        if is_fingerprint and (found := await self._store.groups(GroupFilter(group), None, 1)):
            return found[0]
        raise no_group(group)

    async def check_may_retry(self, actor: Actor, group: DeadLetterGroup, job: Job) -> None:
        """Before a replay, which goes on as TaskFlow itself."""
        if is_privileged(job):
            for queue, host in await self._store.places(group.id):
                check_retry_at(actor, job, queue, host)

    async def page(
        self, job_id: int | None, queue: str | None, cursor: str | None, limit: int
    ) -> Page[DeadLetterGroup]:
        after = None
        if cursor:
            count, _, group = cursor.partition("-")
            if not re.fullmatch(FINGERPRINT, group):
                raise InvalidInput(*BAD_CURSOR)
            after = id_cursor(count), group
        rows = await self._store.groups(GroupFilter(None, job_id, queue), after, limit + 1)
        return page_of(rows, limit, lambda row: f"{row.count}-{row.id}")
