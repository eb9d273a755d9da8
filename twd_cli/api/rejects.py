"""The file of --rejects: each bad row with its place and the reason. Once mended, it can be read again."""

from collections.abc import Sequence

import numpy as np

from twd_cli.api.output import replacing
from twd_cli.core.arrays import as_texts
from twd_cli.options import FilePath
from twd_cli.reading.faults import Rejects
from twd_cli.render.csv import csv_chunks
from twd_cli.render.document import Field, Table, own


def write_rejects(
    path: FilePath, tables: Sequence[tuple[Sequence[str], Rejects]], inputs: Sequence[str]
) -> int:
    """Gives the number of rows."""
    rows = sorted(row for _, rejects in tables for row in rejects.rows.items())
    fields = [
        own(None, "file", as_texts(place.file for place, _ in rows)),
        own(None, "line", np.array([place.number for place, _ in rows], dtype=np.int64)),
        own(None, "reason", as_texts(rejected.reason for _, rejected in rows)),
    ]
    for name in dict.fromkeys(name for names, _ in tables for name in names):
        fields.append(Field(None, as_texts(rejected.cells.get(name) for _, rejected in rows), name))
    with replacing(path, inputs) as file:
        for chunk in csv_chunks(iter([Table(fields)]), None):
            file.write(chunk)
    return len(rows)
