"""GitHub's Markdown, as for a CI job's summary."""

import re
from collections.abc import Iterator, Sequence

from twd_cli.render.grid import Part, TextColumn, keep_spaces

# Besides markup: what GitHub turns into a link, a mention, an emoji or mathematics.
_SPECIAL = re.compile(r"[\\`*_\[\]|~$#!@]|:(?=\S)|(?<=www)\.|^[+=-](?![\d.])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda found: f"\\{found[0]}", keep_spaces(text)).translate(_ENTITIES)


def render_markdown(title: str, finding: str, parts: Sequence[Part]) -> Iterator[bytes]:
    blocks = [f"# {escape(title)}", escape(finding)]
    for part in parts:
        blocks += [f"## {escape(part.title)}"] if part.title else []
        blocks.append("\n".join(f"- **{escape(label)}** {escape(value)}" for label, value in part.facts))
        blocks += [escape(sentence) for sentence in part.text if sentence != finding]
        blocks += [_table(part.columns), *map(escape, part.remarks)]
    yield ("\n\n".join(filter(None, blocks)) + "\n").encode()


def _table(columns: Sequence[TextColumn]) -> str:
    cells = [
        [
            escape(f"{column.band}: {column.label}" if column.band and column.numeric else column.label),
            "--:" if column.numeric else ":--",
            *(
                f"**{escape(cell)}**\\*" if column.marked and column.marked[row] else escape(cell)
                for row, cell in enumerate(column.cells)
            ),
        ]
        for column in columns
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*cells, strict=True))
