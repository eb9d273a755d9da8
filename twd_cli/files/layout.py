"""Finding the table in a text file: its separator, its header, and whatever stands above it."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa

from twd_cli.errors import InputError, UsageError
from twd_cli.files.blocks import Block, cut_blocks, too_long
from twd_cli.files.cells import BLANKS, tidy
from twd_cli.files.numbers import NOT_A_NUMBER, is_number
from twd_cli.files.parse import QUOTED_CELL, Layout, OpenQuote, is_blank, is_fence, records
from twd_cli.files.source import Source, undecodable
from twd_cli.files.spec import MAX_COLUMNS, MAX_RECORD_BYTES, Content, TableSpec, too_wide
from twd_cli.files.values import MISSING, name_key
from twd_cli.words import counted, quoted

SEPARATORS = ",;\t|"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
SAMPLE_BYTES = 1 << 16
SAMPLE_LINES = 300
OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive, or a workbook whose name should end in .xlsx",
    b"PAR1": "Parquet, which is read from a file named .parquet",
    b"\x1f\x8b": "gzip, which is read from a file named .gz",
    b"\x28\xb5\x2f\xfd": "Zstandard, which is read from a file named .zst",
    b"\xfd7zXZ": "an xz archive",
}


@dataclass(frozen=True)
class Row:
    line: int
    next_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def find_layout(source: Source, spec: TableSpec, content: Content) -> tuple[Layout, list[str]]:
    """The layout, and notes on what was skipped."""
    name, lines = source.name, _first_lines(source, spec.skip or 0)
    bom = len(codecs.BOM_UTF8) if lines and lines[0].startswith(codecs.BOM_UTF8) else 0
    first = spec.skip or 0
    stated = re.fullmatch(rb'"?sep=([^\w"\r\n])"?[,;\s]*', b"".join(lines[:1])[bom:], re.IGNORECASE)
    first = max(first, bool(stated))
    sample = Block(name, b"".join(lines[first:])[0 if first else bom :], first + 1)
    delimiter = _given(source.delimiter or (stated and stated[1].decode("latin-1"))) or _separator(sample)
    rows = list(islice(_rows(sample, delimiter), SAMPLE_LINES))
    if not rows:
        raise InputError(f"{name} has no rows{' after those that --skip leaves out' if spec.skip else ''}.")

    top = 0 if spec.skip is not None else _first_of_table(name, rows)
    if spec.header is False:  # a line with separators in it may be a row, however empty
        top = next((index for index, row in enumerate(rows[:top]) if len(row.cells) > 1), top)
    notes = [f"{name}: skipped {counted(top, 'line')} of text above the table."] if top else []
    header, body = rows[top], rows[top + 1 :]
    if spec.header is False:
        body_line, body, titles = header.line, rows[top:], [""] * len(header.cells)
    else:
        body_line, titles = header.next_line, header.cells
        if body and delimiter == "|" and re.fullmatch("[-:]{2,}", "".join(body[0].cells)):  # a Markdown rule
            body_line, body = body[0].next_line, body[1:]
        if _lacks_corner(header, body, content):
            header = replace(header, cells=(titles := ["", *titles]))
        if content == "cases" and spec.header is None:
            _check_header(name, header, body, trusted=spec.skip is not None)

    used = [
        at for at, title in enumerate(titles) if title or any(any(row.cells[at : at + 1]) for row in body)
    ]
    if spec.header is False:
        used = list(range(used[0] if delimiter == "|" else 0, used[-1] + 1))
        titles = [f"c{at - used[0] + 1}" for at in range(len(titles))]
    names = tuple(tidy(pa.array([titles[at] for at in used], pa.string())).to_pylist())
    check_names(f"{name}, line {header.line}", names, content)
    cells = max(_usual([len(row.cells) for row in body or [header]]), used[-1] + 1)
    body_bytes = max(sum(map(len, lines[: body_line - 1])), bom)
    return Layout(delimiter, names, tuple(used), cells, body_bytes, body_line, content == "new rows"), notes


def check_names(place: str, names: Sequence[str], content: Content) -> None:
    if len(names) > MAX_COLUMNS:
        raise too_wide(place, len(names))
    repeated = [name for name, times in Counter(names[content == "matrix" :]).items() if times > 1]
    if repeated:
        problem = (
            f"the column name {quoted(repeated[0])} is repeated" if repeated[0] else "columns have no name"
        )
        raise InputError(
            f"{place}: {problem}.",
            "Give each column its own name. If this line is not the header, use --skip N or --no-header.",
        )


def _first_lines(source: Source, skip: int) -> list[bytes]:
    """Enough lines to judge by, ending outside quotes where that is possible."""
    lines: list[bytes] = []
    size = quotes = 0
    for block in cut_blocks(source.name, source.chunks(SAMPLE_BYTES)):
        if not lines:
            _refuse_binary(block)
        for line in block.data.splitlines(keepends=True):
            lines.append(line)
            if len(lines) > skip and line.strip():
                size, quotes = size + len(line), quotes + line.count(b'"')
                enough = len(lines) - skip >= SAMPLE_LINES or size > 16 * SAMPLE_BYTES
                if enough and size > len(line) and (quotes % 2 == 0 or size > 16 * SAMPLE_BYTES):
                    return lines
            elif len(lines) - skip > SAMPLE_BYTES:
                return lines
    return lines


def _refuse_binary(block: Block) -> None:
    for magic, kind in OTHER_FORMATS.items():
        if block.data.startswith(magic) and b"\0" in block.data:
            raise InputError(f"{block.name} is not text.", f"It looks like {kind}. Unpack it, or rename it.")
    if b"\0" in block.data[:4]:
        raise undecodable(block.name, 1, "UTF-8")


def _given(delimiter: str | None) -> str | None:
    delimiter = SEPARATOR_NAMES.get(delimiter or "", delimiter)
    if delimiter and (len(delimiter) > 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
        raise UsageError(f"--delimiter takes one ASCII character, 'tab' or 'space', not {quoted(delimiter)}.")
    return delimiter


def _separator(sample: Block) -> str:
    # Quoted cells say nothing about the separator, and nor do the first lines if they are a title.
    text = re.sub(f"(?<![^\\s{SEPARATORS}]){QUOTED_CELL}", "x", sample.decoded())
    lines = [line for line in map(str.strip, re.split("[\r\n]+", text)) if line][:SAMPLE_LINES]
    present = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in lines) >= max(len(lines), 1)]
    if not present:
        present = [" "] if 2 * sum(" " in line for line in lines) > len(lines) > 1 else []
        present = [mark for mark in SEPARATORS if lines and mark in lines[0] and not present] or present
    if len(present) < 2:
        return present[0] if present else ","
    import clevercsv  # slow to import, so only asked when there is a choice

    dialect = clevercsv.Detector().detect(
        "\n".join(lines[:50])[:SAMPLE_BYTES].replace("\0", ""), delimiters=present
    )
    if dialect is None or dialect.delimiter not in present:
        raise InputError(
            f"{sample.name}: the separator could be {' or '.join(map(repr, present))}.",
            "Name it with --delimiter.",
        )
    return str(dialect.delimiter)


def _rows(sample: Block, delimiter: str) -> Iterator[Row]:
    """The rows with anything in them. A fault below the first is left for the reader to report."""
    found = False
    try:
        for line, next_line, cells in records(sample, delimiter):
            if len(cells) > MAX_COLUMNS + 1:
                raise too_wide(f"{sample.name}, line {line}", len(cells))
            if not is_blank(cells) and not is_fence(cells):
                found = True
                yield Row(line, next_line, [cell.strip(BLANKS) for cell in cells])
    except OpenQuote as error:
        if len(sample.data) > MAX_RECORD_BYTES:
            raise too_long(sample.name, error.line) from error
        if not found:
            raise
    except InputError as error:
        if found or "quote" not in error.args[0]:
            raise
        raise InputError(*error.args, "If the line is a title, leave it out with --skip N.") from error


def _usual(widths: Sequence[int]) -> int:
    return max(Counter(widths).items(), key=lambda item: (item[1], item[0]))[0]


def _first_of_table(name: str, rows: Sequence[Row]) -> int:
    """How many rows of titles and notes come first."""
    width = _usual([len(row.cells) for row in rows])
    fullest = max(row.filled for row in rows if len(row.cells) == width)
    for index, row in enumerate(rows):
        # A header may leave one name out, as over row names; but not its last.
        lone = row.filled == 1 and (fullest > 2 or bool(row.cells[0]))
        short = row.filled < fullest - 1 and (len(row.cells) < width or not any(row.cells[row.filled :]))
        if fullest == 1 or not (lone or short or (row.cells[0].startswith("# ") and len(row.cells) != width)):
            return index
        if not lone and not row.cells[0].startswith("#") and 2 * row.filled > fullest:
            raise _header_in_doubt(name, row, f"it has {row.filled} cells, and rows below have {fullest}")
    return 0


def _lacks_corner(header: Row, body: Sequence[Row], content: Content) -> bool:
    """R's write.table gives the column of row names no heading."""
    if len(body) < 2 or not all(len(row.cells) == len(header.cells) + 1 and row.cells[-1] for row in body):
        return False
    return content == "matrix" or all(row.cells[0] == str(number) for number, row in enumerate(body, 1))


def _header_in_doubt(name: str, row: Row, reason: str) -> InputError:
    return InputError(
        f"{name}, line {row.line}: this may not be the header, as {reason}.",
        f"Say how many lines stand above the header with --skip N (--skip {row.line - 1} if this is it).",
    )


def _check_header(name: str, header: Row, body: Sequence[Row], trusted: bool) -> None:
    body = [row for row in body if len(row.cells) >= len(header.cells)]
    if _is_data(header.cells, body):
        raise InputError(
            f"{name}, line {header.line}: the first row looks like data, not column names.",
            "Use --no-header, which calls the columns c1, c2, …; or --header if these are the names.",
            *["If the names are on another line, use --skip N."] * (header.line > 1),
        )
    if not trusted and len(body) > 3 and _is_second_header(header, body[0], body[1:]):
        raise _header_in_doubt(name, header, f"line {body[0].line} looks like column names too")


def _columns(width: int, rows: Sequence[Row]) -> list[list[str]]:
    return [[row.cells[at] for row in rows if row.cells[at] not in MISSING] for at in range(width)]


def _is_data(cells: Sequence[str], body: Sequence[Row]) -> bool:
    numbered = list(cells) == [str(at) for at in range(len(cells))]  # as pandas names columns
    if (
        numbered and (len(cells) > 3 or cells[-1] not in {row.cells[len(cells) - 1] for row in body})
    ) or _is_repeated_header(cells, body):
        return False
    pairs = [
        (cell, below)
        for cell, below in zip(cells, _columns(len(cells), body), strict=True)
        if below and cell not in MISSING
    ]
    fits = [
        any(map(is_number, below)) if is_number(cell) else name_key(cell) in map(name_key, set(below))
        for cell, below in pairs
    ]
    if len(pairs) < 2:
        return False
    if fits[-1]:
        # A column of names says nothing either way.
        telling = [
            fit or len(set(below)) < len(below) or len(below) < 3 or is_number(below[0])
            for fit, (_, below) in zip(fits, pairs, strict=True)
        ]
        return 2 * sum(fits) >= sum(telling)
    # A rare class need not come again; but then the rest must fit well, as years above small numbers do not.
    alike = [
        fit and (not cell.isdecimal() or len(cell) in map(len, below))
        for fit, (cell, below) in zip(fits, pairs, strict=True)
    ]
    return 3 * sum(alike) >= 2 * len(pairs)


def _is_repeated_header(cells: Sequence[str], body: Sequence[Row]) -> bool:
    """Whether these cells come again only together, as in files that were joined."""
    others = [row for row in body if row.cells != list(cells)]
    shared = (cell == row.cells[at] for row in others for at, cell in enumerate(cells))
    return 1 < len(others) < len(body) and not any(map(is_number, cells)) and not any(shared)


def _is_second_header(header: Row, row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under the header shares no value with those below, and something else is amiss too."""
    pairs = list(zip(row.cells, _columns(len(header.cells), below), strict=False))
    if row.filled < header.filled or any(is_number(cell) or cell in column for cell, column in pairs):
        return False
    above_numbers = any(
        column and name_key(cell) not in (*NOT_A_NUMBER, *MISSING) and all(map(is_number, column))
        for cell, column in pairs
    )
    stands_apart = row.line > header.next_line and below[0].line == row.next_line
    like_a_note = "" in header.cells[1:-1] or re.search(r"^#\s|[:：]|\b(19|20)\d\d\b", " ".join(header.cells))
    values_repeat = all(10 * len(set(column)) <= len(column) for _, column in pairs)
    return above_numbers or stands_apart or bool(like_a_note) or values_repeat
