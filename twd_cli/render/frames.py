"""A section as a DataFrame with the columns that CSV has."""

import pandas as pd
import pyarrow as pa

from twd_cli.render.document import Field, Section, Table
from twd_cli.render.lines import number_texts


def as_frame(section: Section) -> pd.DataFrame:
    parts = [_as_arrow(table) for table in section.parts()]
    if not parts:
        return pd.DataFrame()
    return pd.DataFrame(pa.concat_tables(parts, promote_options="permissive").to_pandas())


def _as_arrow(table: Table) -> pa.Table:
    def column(field: Field) -> pa.Array:
        values, rows = field.array(), field.index
        if table.order is not None:
            rows = table.order if rows is None else rows[table.order]
        values = values if rows is None else values.take(rows)
        return number_texts(values, field) if field.prefix else values

    return pa.table({name: column(field) for name, field in table.csv_fields().items()})
