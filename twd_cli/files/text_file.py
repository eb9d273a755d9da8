"""One delimited text file as batches of rows."""

import copy
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from twd_cli.errors import InputError
from twd_cli.files.blocks import QUOTE, Block, cut_blocks, too_long
from twd_cli.files.cells import Batch
from twd_cli.files.layout import SAMPLE_BYTES, find_layout
from twd_cli.files.memo import WIDEST_LINE, Memo, Recalled
from twd_cli.files.parse import OpenQuote, parse
from twd_cli.files.source import Source, not_for_workers
from twd_cli.files.spec import HEAD_ROWS, MAX_RECORD_BYTES, Content, TableSpec
from twd_cli.threads import ordered_map

FEWEST_REPEATS = 20  # in 10,000 lines: by the birthday bound, about two million kinds of line


@dataclass(frozen=True)
class ByteRange:
    start: int
    end: int
    line: int = 1


class TextFile:
    def __init__(self, path: str, spec: TableSpec, content: Content) -> None:
        self.source = Source(path, spec)
        self.name = self.source.name
        self.path = path
        self.layout, notes = find_layout(self.source, spec, content)
        self.names = self.layout.names
        self.notes = [*self.source.notes, *notes]
        self.lines_read = 0
        self.memo: Memo | None = None
        self.spec = spec

    def head(self) -> Iterator[Batch]:
        return self._read(self._first_blocks(), None, jobs=1)

    def batches(self, memo: Memo | None = None, part: ByteRange | None = None) -> Iterator[Batch]:
        # Each column of each block has a fixed price, so wide tables, and the few new lines that
        # a memo leaves to parse, take larger blocks.
        size = self.spec.block_bytes * min(1 + bool(memo) + len(self.names) // 40, 6)
        if part is None:
            return self._read(self._blocks(size, self.spec.reread), memo, self.spec.jobs)
        chunks = self.source.byte_range(part.start, part.end, size)
        return self._read(cut_blocks(self.name, chunks, part.line), memo, self.spec.jobs)

    def new_memo(self, first_cell_needed: bool) -> Memo | None:
        """A memo, if the first lines repeat enough to be worth one."""
        lines: list[bytes] = []
        size = 0
        for block in self._first_blocks():
            lines += block.data.splitlines()
            size += len(block.data)
            if len(lines) >= HEAD_ROWS or size > MAX_RECORD_BYTES:
                break
        else:
            if size <= self.spec.block_bytes:
                return None
        delimiter = self.layout.delimiter
        skip_first_cell = not first_cell_needed and self.layout.positions[0] == 0 and delimiter != " "
        if skip_first_cell:
            lines = [line.partition(delimiter.encode())[2] for line in lines]
        if (len(lines) - len(set(lines))) * HEAD_ROWS < FEWEST_REPEATS * len(lines):
            return None
        if sum(map(len, lines)) > WIDEST_LINE * len(lines) // 2:
            return None
        memo = Memo(self.layout, max(map(len, lines)) + len(b",\r\n"), skip_first_cell)
        self.memo = memo if self.spec.reread else None
        return memo

    def for_worker(self) -> "TextFile":
        """A copy that a process in another folder can read, on one thread."""
        if not self.source.is_file:
            raise not_for_workers(self.name)
        file = copy.copy(self)
        file.source, file.spec = copy.copy(self.source), replace(self.spec, jobs=1, reread=False)
        file.source.path, file.lines_read = os.path.abspath(self.path), 0
        return file

    def _first_blocks(self) -> Iterator[Block]:
        return self._blocks(min(SAMPLE_BYTES * max(len(self.names) // 4, 4), self.spec.block_bytes))

    def _blocks(self, size: int, again: bool = True) -> Iterator[Block]:
        chunks = self.source.chunks(size, again)
        return cut_blocks(self.name, chunks, self.layout.body_line, self.layout.body_bytes)

    def _read(self, blocks: Iterator[Block], memo: Memo | None, jobs: int | None) -> Iterator[Batch]:
        def attempt(block: Block) -> tuple[Block, Recalled | Batch | InputError]:
            # A sound block fails if it starts inside a quoted cell, so errors wait their turn.
            try:
                recalled = memo.recall(block) if memo and not memo.full and _is_short(block) else None
                return block, recalled or parse(block, self.layout)
            except InputError as error:
                return block, error

        attempts = ordered_map(attempt, blocks, jobs)
        for block, outcome in attempts:
            while isinstance(outcome, OpenQuote):
                block, outcome = attempt(_extended(block, outcome, (later for later, _ in attempts)))
            if isinstance(outcome, InputError):
                raise outcome
            self.lines_read += block.lines
            if isinstance(outcome, Recalled):
                remembered = memo.remember(outcome) if memo else None
                yield parse(block, self.layout) if remembered is None else remembered
            elif len(outcome):
                yield outcome


def _is_short(block: Block) -> bool:
    return len(block.data) <= MAX_RECORD_BYTES


def _extended(block: Block, open_quote: OpenQuote, following: Iterator[Block]) -> Block:
    """The block up to a later quote, and at least doubled, so that a long cell is parsed few times."""
    closed = block.data.splitlines(keepends=True)[: open_quote.line - block.line]
    still_open = len(block.data) - sum(map(len, closed))
    parts, size, may_close = [], 0, False
    while not may_close or size < len(block.data):
        if not may_close and still_open + size > MAX_RECORD_BYTES:
            raise too_long(block.name, open_quote.line)
        if (later := next(following, None)) is None:
            break
        parts.append(later.data)
        size, may_close = size + len(later.data), may_close or QUOTE in later.data
    if not may_close:
        raise open_quote
    data = b"".join([block.data, *parts])
    return Block(block.name, data, block.line)
