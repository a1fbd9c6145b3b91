"""What a step touches, and the one rule that says when two steps conflict.

Accesses are tuples because a search makes millions of them.
"""

from collections.abc import Hashable, Sequence
from typing import Final, TypeAlias

# A place in the source, named so that it survives edits elsewhere in the file.
Site: TypeAlias = str

# (object, part, is it a write). Object numbers mean nothing outside their own run.
Access: TypeAlias = tuple[int, Hashable, bool]

# The part that overlaps every part of its object.
WHOLE: Final = ...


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
