"""Tables into lines of text with whole-array operations, for the formats that hold every row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Ints, Texts, text_buffer
from twd_cli.render.document import Field, Table
from twd_cli.threads import ordered_map

Writer = Callable[[pa.Array, Field], Texts]  # a field's values, or some of them, as text with no nulls
Template = Callable[[Table], Sequence[str | Field]]  # a line, as literal text and fields

CELLS_AT_ONCE = 1 << 19
MOST_COMBINATIONS = 4096
LONGEST_FUSED = 1 << 24
LARGE = pa.large_string()


@dataclass(frozen=True, eq=False)
class _Piece:
    """Text prepared for every combination of some fields' values."""

    texts: Texts
    indexes: tuple[
        tuple[Ints, int], ...
    ] = ()  # each field's index and number of values; the last runs fastest

    def at(self, rows: slice) -> Texts:
        if not self.indexes:
            return self.texts[0]
        position = self.indexes[0][0][rows].astype(np.int32)
        for index, size in self.indexes[1:]:
            position *= size
            position += index[rows]
        return self.texts.take(position)

    def fused(self, following: "_Piece", rows: int) -> "_Piece | None":
        """One piece in place of two, if that is less work than joining them on every row."""
        left, right = len(self.texts), len(following.texts)
        if self.texts.nbytes > LONGEST_FUSED:  # each fusing copies it
            return None
        if len(self.indexes) == len(following.indexes) == 1 and self.indexes[0][0] is following.indexes[0][0]:
            return _Piece(_join([self.texts, following.texts]), self.indexes)
        if min(left, right) > 1 and left * right > min(MOST_COMBINATIONS, rows // 8):
            return None
        outer, inner = np.divmod(np.arange(left * right), right)
        return _Piece(
            _join([self.texts.take(outer), following.texts.take(inner)]), self.indexes + following.indexes
        )


def _join(parts: Sequence[Texts]) -> Texts:
    return pc.binary_join_element_wise(*(part.cast(LARGE) for part in parts), pa.scalar("", LARGE))


def _formatter(line: Sequence[str | Field], rows: int, write: Writer) -> Callable[[slice], Texts]:
    parts: list[_Piece | Callable[[slice], Texts]] = []
    for item in line:
        if isinstance(item, str):
            piece = _Piece(pa.array([item], LARGE))
        elif item.index is not None and len(item.values) <= max(rows // 2, 1):
            piece = _Piece(write(item.array(), item).cast(LARGE), ((item.index, len(item.values)),))
        else:
            parts.append(_unshared(item, write))
            continue
        last = parts[-1] if parts else None
        if isinstance(last, _Piece) and (fused := last.fused(piece, rows)):
            parts[-1] = fused
        else:
            parts.append(piece)
    makers = [part.at if isinstance(part, _Piece) else part for part in parts]
    return lambda chunk: _join([make(chunk) for make in makers])


def _unshared(field: Field, write: Writer) -> Callable[[slice], Texts]:
    values, index = field.array(), field.index
    return lambda rows: write(values[rows] if index is None else values.take(index[rows]), field)


def lines(
    tables: Iterable[Table], template: Template, write: Writer, jobs: int | None
) -> Iterator[memoryview]:
    def chunks(table: Table) -> Iterator[Callable[[], Texts]]:
        rows, step = len(table.fields[0]), max(CELLS_AT_ONCE // len(table.fields), 256)
        if rows <= 2 * step:  # all the work can go to another thread
            yield lambda: _formatter(template(table), rows, write)(slice(None))
            return
        formatted = _formatter(template(table), rows, write)
        for start in range(0, rows, step):
            yield partial(formatted, slice(start, start + step))

    def tasks() -> Iterator[Callable[[], Texts]]:
        fields, known = None, pa.array([], LARGE)
        for table in filter(len, tables):
            if table.order is None:
                yield from chunks(table)
                continue
            if table.fields is not fields:
                fields = table.fields
                known = pa.concat_arrays(list(ordered_map(lambda task: task(), chunks(table), jobs)))
            yield partial(known.take, table.order)

    return map(text_buffer, ordered_map(lambda task: task(), tasks(), jobs))


def number_texts(values: pa.Array, field: Field) -> Texts:
    """Numbers at full precision, or booleans; null where there is no finite value."""
    if pa.types.is_floating(values.type):
        values = pc.add(values, 0.0)  # no "-0"
        if not pc.all(pc.is_finite(values)).as_py():
            values = pc.if_else(pc.is_finite(values), values, None)
    texts = values.cast(pa.string())
    return pc.binary_join_element_wise(field.prefix, texts, "") if field.prefix else texts


def is_text(values: pa.Array) -> bool:
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))
