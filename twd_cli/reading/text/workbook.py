"""A spreadsheet's sheet as CSV text, so that titles, headers and values follow the same rules."""

import csv
import io
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from twd_cli.errors import InputError
from twd_cli.limits import MAX_COLUMNS, too_wide
from twd_cli.words import listed, quoted


def sheet_as_csv(path: str, wanted: str | None) -> tuple[bytes, list[str]]:
    """The sheet that is named, or the first with anything in it; and a note where there were others."""
    try:
        with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [s.name for s in book.sheets_metadata if wanted or s.visible == SheetVisibleEnum.Visible]
            chosen = [name for name in names if wanted is None or name.lower() == wanted.lower()]
            if not chosen:
                raise InputError(
                    f"{path} has no sheet {quoted(wanted or '')}.", f"Its sheets: {listed(names)}"
                )
            sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in chosen)
            sheet = next((sheet for sheet in sheets if sheet.height), None)
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from error
    if sheet is None:
        raise InputError(f"{path} has no rows.")
    if sheet.width > MAX_COLUMNS:
        raise too_wide(path, sheet.width)
    text = io.StringIO()
    # Empty rows above the table are kept, so that a line in a message is a row of the sheet.
    text.write("\n" * (sheet.start or (0, 0))[0])
    csv.writer(text).writerows(map(_text, row) for row in _unmerged(sheet))
    notes = [f"{path}: read the sheet {quoted(sheet.name)} of {listed(names)}; --sheet picks another."]
    return text.getvalue().encode(), notes if len(chosen) > 1 else []


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell merged down a column belongs to each of its rows, though the file holds it only in the first."""
    rows = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (first, column), (last, right) in sheet.merged_cell_ranges or ():
        if column == right and first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}" if not cell.is_integer() else str(int(cell))  # a spreadsheet shows 15 digits
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
