"""Lines that have been seen before, so that only new ones are parsed.

Decision tables repeat themselves, and looking a line up costs far less than splitting it. The memo is a
cache: every hit is checked byte for byte, and a line that it fails to find is simply parsed again.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from twd_cli.core.arrays import Ints, first_positions
from twd_cli.files.blocks import CR, LF, QUOTE, Block
from twd_cli.files.cells import Batch
from twd_cli.files.parse import QUOTED_CELL, Layout, parse_regular

Words = NDArray[np.uint64]  # [line, word]: each line with its line end, padded with zeros to one width

MEMO_BYTES = 128 << 20
MOST_LINES = 1 << 21
WIDEST_LINE = 1024
PROBES = 6
LINES_AT_ONCE = 8192  # keeps each step's arrays in the core's own cache


@dataclass(frozen=True, eq=False)
class Recalled:
    """A block as known lines, and the new ones parsed."""

    fresh: Batch
    words: Words  # of the fresh records
    order: Ints  # [row] → its record in the memo; not yet set for `missed`
    missed: Ints  # rows
    missed_records: Ints  # [missed row] → its record in `fresh`


class Memo:
    """Threads may `recall` while one thread, in file order, calls `remember`."""

    def __init__(self, layout: Layout, longest_line: int, skip_first_cell: bool) -> None:
        self._layout = layout
        self._whole_lines = not skip_first_cell
        self._width = width = min(-(-longest_line // 8) * 8 + 8, WIDEST_LINE)
        self._capacity = min(MEMO_BYTES // width, MOST_LINES)
        # Pages are only paid for once they are written.
        self._words = np.zeros((self._capacity + 1, width // 8), dtype=np.uint64)
        self._words.view(np.uint8)[0] = LF  # record 0 marks an empty slot, and matches no line
        self._slots = np.zeros(1 << 16, dtype=np.int32)
        self._masks = (np.tri(width + 1, width, -1, dtype=np.uint8) * 255).view(np.uint64)
        self._mixers = np.random.default_rng(0).integers(2**63, size=width // 8, dtype=np.uint64) * 2 + 1
        self._size = 0
        self.records: list[Batch] = []  # kept where they are whole rows, for a second pass
        self._closed = self.full = False

    def recall(self, block: Block) -> Recalled | None:
        """None unless every line is one whole, regular record."""
        data = np.frombuffer(block.data + bytes(self._width), dtype=np.uint8)
        bounds = np.concatenate([[0], np.flatnonzero(data == LF) + 1], dtype=np.int32)
        if len(bounds) - 1 != block.lines or block.data[-1] == CR:
            return None
        starts = bounds[:-1] if self._whole_lines else self._after_first_cell(block, data, bounds)
        if starts is None:
            return None
        lengths = bounds[1:] - starts
        windows = np.ndarray(len(block.data), dtype=f"V{self._width}", buffer=data, strides=(1,))

        def padded(rows: Ints | slice) -> Words:
            words: Words = windows[starts[rows]].view(np.uint64).reshape(-1, self._width // 8)
            words &= self._masks.take(lengths[rows], axis=0, mode="clip")
            return words

        slots = self._slots
        order = np.empty(len(starts), dtype=np.int32)
        doubtful = []
        for start in range(0, len(starts), LINES_AT_ONCE):
            rows = slice(start, start + LINES_AT_ONCE)
            words = padded(rows)
            order[rows] = found = slots.take(self._slot(words, slots), mode="wrap")
            doubtful.append(start + self._differing(words, found))
        missed = np.concatenate(doubtful)
        words = padded(missed)
        slot = self._slot(words, slots)
        pending = np.flatnonzero(order[missed])
        order[missed] = 0
        for probe in range(1, PROBES):
            if not len(pending):
                break
            found = slots.take(slot[pending] + probe, mode="wrap")
            wrong = self._differing(words[pending], found)
            order[missed[pending]] = found
            order[missed[pending[wrong]]] = 0
            pending = pending[wrong[found[wrong] > 0]]
        missed = missed[order[missed] == 0]

        edges = np.column_stack([starts[missed], bounds[1:][missed]]).ravel()
        lines = _slices(data, edges).take(np.arange(0, len(edges), 2)).dictionary_encode()
        missed_records = lines.indices.to_numpy()
        first_rows = missed[first_positions(missed_records)]
        arrays = self._parse(block, lines.dictionary)
        if arrays is None:
            return None
        name, line = block.name, block.line
        fresh = Batch(self._layout.names, arrays, lambda record: f"{name}, line {line + first_rows[record]}")
        return Recalled(fresh, padded(first_rows), order - 1, missed, missed_records)

    def remember(self, recalled: Recalled) -> Batch | None:
        """Number the new records and keep them. None if there is no room."""
        start, end = self._size, self._size + len(recalled.words)
        if end > self._capacity:
            self.full = not self._closed
            return None
        if end > start:
            self._words[start + 1 : end + 1] = recalled.words
            self._size = end
            self.records += [recalled.fresh] * self._whole_lines
            recalled.order[recalled.missed] = start + recalled.missed_records
            if end * 6 <= len(self._slots):
                self._index(self._slots, start, end)
            else:
                self._slots = self._index(np.zeros(1 << (end * 12).bit_length(), dtype=np.int32), 0, end)
        return replace(recalled.fresh, order=recalled.order)

    def closed(self) -> "Memo":
        """The memo for a second pass, in which a block with any new line is parsed whole."""
        self._capacity, self._closed, self.full = self._size, True, False
        return self

    def _index(self, slots: NDArray[np.int32], start: int, end: int) -> NDArray[np.int32]:
        records = np.arange(start + 1, end + 1, dtype=np.int32)
        # A line wider than the memo has lost its line end, and would match any other that starts like it.
        records = records[(self._words[start + 1 : end + 1].view(np.uint8) == LF).any(axis=1)]
        slot = self._slot(self._words[records], slots)
        for _ in range(PROBES):
            free = slots[slot] == 0
            slots[slot[free]] = records[free]
            waiting = self._differing(self._words[records], slots[slot])
            records, slot = records[waiting], (slot[waiting] + 1) % len(slots)
        return slots

    def _slot(self, words: Words, slots: NDArray[np.int32]) -> Ints:
        mixed = words @ self._mixers
        mixed ^= mixed >> np.uint64(32)
        mixed *= self._mixers[0]
        mixed >>= np.uint64(65 - len(slots).bit_length())
        return np.asarray(mixed.view(np.int64))

    def _differing(self, words: Words, records: Ints) -> Ints:
        """The lines that are not these records."""
        lines = np.flatnonzero(self._words.take(records, axis=0, mode="wrap") != words) // words.shape[1]
        return np.asarray(lines[first_positions(lines)])

    def _after_first_cell(self, block: Block, data: NDArray[np.uint8], bounds: Ints) -> Ints | None:
        """Where each line's first separator is, so that lines which differ only in their row name are equal."""
        block.as_text()
        lines, delimiter = _slices(data, bounds), self._layout.delimiter
        widths = pc.find_substring(lines, delimiter).to_numpy()
        if widths.min() < 0 or widths.max() > WIDEST_LINE:
            return None
        first_bytes = data.take(bounds[:-1])
        if (first_bytes <= QUOTE).any():
            names = _slices(data, np.column_stack([bounds[:-1], bounds[:-1] + widths]).ravel())
            whole = f'^(?:{QUOTED_CELL}|[^"]*)$'
            if not pc.all(pc.match_substring_regex(names.take(np.arange(0, len(names), 2)), whole)).as_py():
                return None
        return np.asarray(bounds[:-1] + widths)

    def _parse(self, block: Block, lines: pa.Array) -> list[pa.Array] | None:
        if not len(lines):
            return [pa.array([], pa.string())] * len(self._layout.names)
        data = lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()].to_pybytes()
        if not data.isascii():
            block.as_text()  # so that a bad byte is reported at its own line
        arrays = parse_regular(replace(block, data=data, lines=len(lines)), self._layout)
        return arrays if arrays is not None and len(arrays[0]) == len(lines) else None


def _slices(data: NDArray[np.uint8], edges: Ints) -> pa.Array:
    """The bytes between each edge and the next, not copied."""
    buffers = [None, pa.py_buffer(np.append(edges, edges[-1:]).astype(np.int32)), pa.py_buffer(data)]
    return (
        pa.Array.from_buffers(pa.binary(), len(edges) - 1, buffers)
        if len(edges)
        else pa.array([], pa.binary())
    )
