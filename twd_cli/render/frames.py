"""A section as a DataFrame with the columns that CSV has."""

import pandas as pd

from twd_cli.render.document import Field, Section, Table


def as_frame(section: Section) -> pd.DataFrame:
    """Rows that came from a DataFrame keep its index and its types, so that they can be assigned back."""
    parts = [_part(table) for table in section.parts()]
    if not parts:
        return pd.DataFrame()
    return pd.concat([frame for frame, _ in parts], ignore_index=not parts[0][1])


def _part(table: Table) -> tuple[pd.DataFrame, bool]:
    def column(field: Field) -> object:
        if isinstance(field.original, pd.Series):
            return field.original.array.copy()
        # A float could not hold every digit of a long id.
        return field.typed().to_pandas(integer_object_nulls=field.raw).array

    index = next((f.original.index for f in table.fields if isinstance(f.original, pd.Series)), None)
    columns = {name: column(field) for name, field in table.csv_fields().items()}
    return pd.DataFrame(columns, index=index, copy=False), index is not None
