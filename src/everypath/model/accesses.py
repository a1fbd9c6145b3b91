"""What a step touches, and the one rule that says when two steps conflict.

Accesses are tuples because a search makes millions of them.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Final, TypeAlias

# A place in the source, named so that it survives edits elsewhere in the file.
Site: TypeAlias = str

# (object, part, is it a write). Object numbers mean nothing outside their own run.
Access: TypeAlias = tuple[int, Hashable, bool]

# An access as another run can read it: (object, location, part, is it a write). Objects and
# locations are numbered in the order in which steps first touch them. A location of -1 means that
# the part is given instead, and a part of None is the whole.
PortableAccess: TypeAlias = tuple[int, int, str | int | None, bool]

# The part that overlaps every part of its object.
WHOLE: Final = ...
# The part of a container that adding and removing change.
SIZE: Final = "<size>"
# The part that stands for a lock. Taking and releasing one leaves no effect behind.
HELD: Final = "<held>"
# A part that is only ever used under one and the same lock.
GUARDED: Final = "<guarded>"


def conflict(first: Sequence[Access], second: Sequence[Access]) -> bool:
    """Whether the two touch the same location, and at least one writes it."""
    for owner, part, writes in first:
        for other_owner, other_part, other_writes in second:
            if (
                owner == other_owner
                and (writes or other_writes)
                and (part is WHOLE or other_part is WHOLE or part == other_part)
            ):
                return True
    return False


def writes_seen(operations: Iterable[Sequence[Access]]) -> Iterator[int | None]:
    """For each operation, the index of the latest earlier one that wrote what it touches."""
    written: dict[int, dict[Hashable, int]] = {}
    latest: dict[int, int] = {}
    for index, accesses in enumerate(operations):
        seen = -1
        for owner, part, _ in accesses:
            if parts := written.get(owner):
                own = latest[owner] if part is WHOLE else parts.get(part, -1)
                seen = max(seen, own, parts.get(WHOLE, -1))
        yield seen if seen >= 0 else None
        for owner, part, writes in accesses:
            if writes:
                written.setdefault(owner, {})[part] = latest[owner] = index
