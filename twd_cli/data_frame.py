"""pandas' DataFrame, for annotations and isinstance, without the quarter second of importing pandas."""

import sys
from abc import ABC
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame as DataFrame
else:

    class DataFrame(ABC):  # noqa: B024 (it is only ever asked about other classes)
        @classmethod
        def __subclasshook__(cls, other: type) -> bool:
            return issubclass(other, getattr(sys.modules.get("pandas"), "DataFrame", ()))
