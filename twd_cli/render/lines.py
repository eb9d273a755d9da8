"""Tables into lines of text with whole-array operations, for the formats that hold every row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Ints, Texts, text_buffer
from twd_cli.core.typed_cells import float_texts
from twd_cli.render.document import Field, Table
from twd_cli.threads import ordered_map

CELLS_IN_A_TASK = 1 << 19
MOST_COMBINATIONS = 4096
LONGEST_FUSED = 1 << 24
LARGE = pa.large_string()

Maker = Callable[[slice], Texts]  # the text of some rows


@dataclass(frozen=True)
class LineFormat:
    template: Callable[[Table], Sequence[str | Field]]  # a line, as literal text and fields
    write: Callable[[pa.Array, Field], Texts]  # some of a field's values as text, with no nulls
    separator: str = ""  # one character, put between the template's items, and a line end after the last

    def lines(self, tables: Iterable[Table], jobs: int | None) -> Iterator[memoryview]:
        return map(text_buffer, ordered_map(_call, self._tasks(tables, jobs), jobs))

    def _tasks(self, tables: Iterable[Table], jobs: int | None) -> Iterator[Callable[[], Texts]]:
        """Where all the fields share one index, each line of their values is made only once."""
        values: list[object] = []
        lines = pa.array([], LARGE)
        for table in filter(len, tables):
            index = table.fields[0].index
            if index is None or any(field.index is not index for field in table.fields):
                yield from self._chunks(table)
                continue
            if list(map(id, values)) != [id(field.values) for field in table.fields]:
                values = [field.values for field in table.fields]
                distinct = Table(
                    [replace(field, index=None) for field in table.fields if not callable(field.values)]
                )
                lines = pa.concat_arrays(list(ordered_map(_call, self._chunks(distinct), jobs)))
            yield partial(pc.take, lines, index, boundscheck=False)

    def _chunks(self, table: Table) -> Iterator[Callable[[], Texts]]:
        rows, step = len(table.fields[0]), max(CELLS_IN_A_TASK // len(table.fields), 256)
        if rows <= 2 * step:  # all the work can go to another thread
            yield lambda: self._line(self._makers(table, rows), slice(None))
            return
        makers = self._makers(table, rows)
        for start in range(0, rows, step):
            yield partial(self._line, makers, slice(start, start + step))

    def _makers(self, table: Table, rows: int) -> list[Maker]:
        makers: list[Maker] = []
        for item in [*self.template(table), *[""] * len(self.separator)]:
            if isinstance(item, str):
                piece = _Piece(pa.array([item], LARGE))
            elif item.index is not None and len(item.values) <= max(rows // 2, 1):
                piece = _Piece(self.write(item.array(), item).cast(LARGE), ((item.index, len(item.values)),))
            else:
                makers.append(partial(self._unshared, item, item.array()))
                continue
            last = makers[-1] if makers else None
            if isinstance(last, _Piece) and (fused := last.fused(piece, rows, self.separator)):
                makers[-1] = fused
            else:
                makers.append(piece)
        return makers

    def _unshared(self, field: Field, values: pa.Array, rows: slice) -> Texts:
        return self.write(values[rows] if field.index is None else values.take(field.index[rows]), field)

    def _line(self, makers: Sequence[Maker], rows: slice) -> Texts:
        lines = _join([make(rows) for make in makers], self.separator)
        if self.separator:
            # The one after the last item becomes the line end, which is quicker than another join.
            _, bounds, data = lines.buffers()
            np.frombuffer(data, np.uint8)[np.frombuffer(bounds, np.int64)[1 : len(lines) + 1] - 1] = ord("\n")
        return lines


@dataclass(frozen=True, eq=False)
class _Piece:
    """Text prepared for every combination of some fields' values."""

    texts: Texts
    indexes: tuple[tuple[Ints, int], ...] = ()  # each field's index and size; the last runs fastest

    def __call__(self, rows: slice) -> Texts:
        if not self.indexes:
            return self.texts[0]
        position = self.indexes[0][0][rows].astype(np.int32)
        for index, size in self.indexes[1:]:
            position *= size
            position += index[rows]
        return self.texts.take(position)

    def fused(self, following: "_Piece", rows: int, separator: str) -> "_Piece | None":
        """One piece in place of two, if that is less work than joining them on every row."""
        left, right = len(self.texts), len(following.texts)
        if self.texts.nbytes * right + following.texts.nbytes * left > LONGEST_FUSED * min(left, right):
            return None
        if len(self.indexes) == len(following.indexes) == 1 and self.indexes[0][0] is following.indexes[0][0]:
            return _Piece(_join([self.texts, following.texts], separator), self.indexes)
        if min(left, right) > 1 and left * right > min(MOST_COMBINATIONS, rows // 8):
            return None
        outer, inner = np.divmod(np.arange(left * right), right)
        texts = _join([self.texts.take(outer), following.texts.take(inner)], separator)
        return _Piece(texts, self.indexes + following.indexes)


def _call(task: Callable[[], Texts]) -> Texts:
    return task()


def _join(parts: Sequence[Texts], separator: str) -> Texts:
    return pc.binary_join_element_wise(*(part.cast(LARGE) for part in parts), pa.scalar(separator, LARGE))


def number_texts(values: pa.Array, field: Field) -> Texts:
    """Numbers at full precision, or booleans; null where there is no finite value."""
    if pa.types.is_floating(values.type):
        return float_texts(values.cast(pa.float64()).to_numpy(zero_copy_only=False) + 0.0)  # no "-0.0"
    texts = values.cast(pa.string())
    return pc.binary_join_element_wise(field.prefix, texts, "") if field.prefix else texts


def is_text(values: pa.Array) -> bool:
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))
