"""Unique and debounced runs: a request that an unfinished run already stands for makes none."""

from collections.abc import Mapping, Sequence
from itertools import islice

from taskflow.application.ports.runs import Exclusive, ExclusiveKeys, Inserted, NewRuns, RunWriter


class Merging:
    """Both methods need an open transaction."""

    def __init__(self, keys: ExclusiveKeys, writer: RunWriter) -> None:
        self._keys = keys
        self._writer = writer

    async def insert(
        self, runs: Sequence[NewRuns], revision: int | None
    ) -> tuple[list[NewRuns], Inserted, Inserted] | None:
        """The runs that were really made, their insert, and the answer for all that were asked."""
        winners: dict[Exclusive, NewRuns] = {}
        for group in runs:
            if (key := group.exclusive) and group.payloads:
                if key.debounces:
                    winners[key] = group._replace(payloads=group.payloads[-1:])
                else:
                    winners.setdefault(key, group._replace(payloads=group.payloads[:1]))
        held = await self._holders(winners)

        # A key's run takes the place of its first mention, so that IDs keep the order of asking.
        unmade = {key: group for key, group in winners.items() if key not in held}
        fresh = [
            unmade.pop(group.exclusive) if group.exclusive else group
            for group in runs
            if not group.exclusive or group.exclusive in unmade
        ]
        inserted = await self._writer.insert_many(fresh, revision)
        if inserted is None:
            return None
        new_ids = iter(inserted.ids)
        bound: dict[Exclusive, int] = {}
        ids: list[int] = []
        merged = set(held.values())
        for _, payloads, _, key in runs:
            if key is None:
                ids += islice(new_ids, len(payloads))
            elif key in winners:
                if key in bound:
                    merged.add(bound[key])
                elif key not in held:
                    bound[key] = next(new_ids)
                ids += [held.get(key) or bound[key]] * len(payloads)
        await self._keys.bind(bound)
        return fresh, inserted, inserted._replace(ids=ids, merged=merged)

    async def reclaim(self, keys: Mapping[int, Exclusive]) -> set[int]:
        """For finished runs that are to be retried. Returns those whose key another run has."""
        held = await self._keys.lock(set(keys.values()))
        won = {key: run_id for run_id, key in sorted(keys.items()) if key not in held}
        await self._keys.bind(won)
        return keys.keys() - won.values()

    async def _holders(self, winners: Mapping[Exclusive, NewRuns]) -> dict[Exclusive, int]:
        held = await self._keys.lock(winners)
        latest = {run_id: winners[key] for key, run_id in held.items() if key.debounces}
        postponed = await self._keys.postpone(latest)
        return {key: run for key, run in held.items() if run in postponed or not key.debounces}
