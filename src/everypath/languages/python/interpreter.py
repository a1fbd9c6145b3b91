"""What only some releases of Python have. A tuple of types is empty where there is no such type."""

import builtins
import sys
import types
from typing import Any, Final

# A later release may have syntax, C types or a layout of frames that we would misread.
NEWEST_KNOWN: Final = (3, 15)
IS_KNOWN: Final = sys.version_info[:2] <= NEWEST_KNOWN

FROZEN_DICTS: Final[tuple[Any, ...]] = (
    (vars(builtins)["frozendict"],) if sys.version_info >= (3, 15) else ()
)
# The type of what `lazy import` binds until its first use, or None.
LAZY_IMPORT: Final[Any] = vars(types).get("LazyImportType")
