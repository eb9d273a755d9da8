"""A section as a DataFrame with the columns that CSV has."""

import pandas as pd

from twd_cli.render.document import Field, Section, Table
from twd_cli.render.lines import number_texts


def as_frame(section: Section) -> pd.DataFrame:
    """Rows that came from a DataFrame keep its index and its types, so that they can be assigned back."""
    parts = [_part(table) for table in section.parts()]
    if not parts:
        return pd.DataFrame()
    return pd.concat([frame for frame, _ in parts], ignore_index=not parts[0][1])


def _part(table: Table) -> tuple[pd.DataFrame, bool]:
    def column(field: Field) -> object:
        if field.original is not None:
            return field.original.array.copy()
        values = field.spelt_out().array()
        return (number_texts(values, field) if field.prefix else values).to_pandas().array

    index = next((field.original.index for field in table.fields if field.original is not None), None)
    columns = {name: column(field) for name, field in table.csv_fields().items()}
    return pd.DataFrame(columns, index=index, copy=False), index is not None
