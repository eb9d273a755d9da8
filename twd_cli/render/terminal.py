"""Rich tables for a terminal. A table too wide for it is split into panels, and nothing is cut."""

import io
from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from twd_cli.render.formats import Screen
from twd_cli.render.grid import Part, Strip, bands, panels

GAP = 2
MARK = "*"
NARROWEST_PROSE = 24
WIDEST_SENTENCE = 100
RULED = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def render_terminal(parts: Sequence[Part], screen: Screen) -> Iterator[bytes]:
    for position, part in enumerate(parts):
        page = io.StringIO()
        console = Console(
            file=page, width=screen.width, height=25, force_terminal=screen.is_terminal, force_jupyter=False
        )
        if position:
            console.print()
        _print_part(console, part, screen)
        yield "".join(f"{line.rstrip(' ')}\n" for line in page.getvalue().splitlines()).encode()


def _print_part(console: Console, part: Part, screen: Screen) -> None:
    def say(sentence: str, style: str = "", label: str = "", indent: int = 0) -> None:
        room = max(min(screen.width, WIDEST_SENTENCE) - indent, NARROWEST_PROSE)
        lines = (
            Text(sentence, style).wrap(console, room, overflow="fold")
            if screen.is_terminal
            else _wrap(sentence, room)
        )
        for number, line in enumerate(lines):
            lead = _padded("" if number else label, indent)
            console.print(Text.assemble((lead, "dim"), line), soft_wrap=True)

    if part.title:
        say(part.title, "bold cyan")
    for label, value in part.facts:
        say(value, label=label, indent=max(cell_len(label) for label, _ in part.facts) + GAP)
    for number, sentence in enumerate(part.text):
        if part.facts and not number:
            console.print()
        say(sentence)
    for number, panel in enumerate(_panels(part.strips, screen.width)):
        if number or part.facts or part.text:
            console.print()
        _print_panel(console, panel, screen)
    for remark in part.remarks:
        say(remark, "dim")


def _wrap(sentence: str, room: int) -> list[Text]:
    """Break at spaces only."""
    lines = [""]
    for word in sentence.split(" "):
        if lines[-1].strip() and cell_len(lines[-1] + word) > room:
            lines.append("")
        lines[-1] += word + " "
    return [Text(line) for line in lines]


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _width(strip: Strip) -> int:
    return max(1, cell_len(strip.label), *map(cell_len, strip.cells)) + (len(MARK) if strip.marked else 0)


def _least_width(strip: Strip) -> int:
    if not strip.prose:
        return _width(strip)
    words = [word for cell in strip.cells for word in cell.split(" ")]
    return min(_width(strip), max(NARROWEST_PROSE, cell_len(strip.label), *map(cell_len, words)))


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def _widths(strips: Sequence[Strip], least: dict[int, int]) -> list[int]:
    """Each band's first column is widened until the band's name fits."""
    widths = [least.get(id(strip)) or _least_width(strip) for strip in strips]
    start = 0
    for band, length in bands(strips):
        widths[start] += max(cell_len(band or "") - _span(widths[start : start + length]), 0)
        start += length
    return widths


def _panels(strips: Sequence[Strip], room: int) -> list[list[Strip]]:
    least = {id(strip): _least_width(strip) for strip in strips}
    return panels(strips, lambda columns: _span(_widths(columns, least)) <= room)


def _print_panel(console: Console, strips: Sequence[Strip], screen: Screen) -> None:
    widths = _widths(strips, {})
    for position, strip in enumerate(strips):
        spare = screen.width - _span(widths)
        if strip.prose and spare > 0:
            widths[position] = max(min(_width(strip), widths[position] + spare), widths[position])
    texts = [position for position, strip in enumerate(strips) if not strip.numeric]
    while screen.is_terminal and texts and _span(widths) > screen.width:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= NARROWEST_PROSE:
            break
        widths[widest] = max(widths[widest] * 9 // 10, widths[widest] + screen.width - _span(widths))

    if any(strip.band for strip in strips):
        start, names = 0, []
        for band, length in bands(strips):
            span = _span(widths[start : start + length])
            rule = span - cell_len(band or "") - 1
            names.append(_padded(f"{band} {'╌' * rule}" if band and rule > 0 else band or "", span))
            start += length
        console.print(Text((" " * GAP).join(names).rstrip(), "dim"), soft_wrap=True)

    table = Table(box=RULED, show_edge=False, padding=(0, GAP - 1, 0, 0), pad_edge=False, border_style="dim")
    for strip, width in zip(strips, widths, strict=True):
        table.add_column(_cell(strip, strip.label, width), width=width, overflow="fold")
    for row in range(len(strips[0].cells)):
        table.add_row(
            *(
                _cell(s, s.cells[row], w, bool(s.marked and s.marked[row]))
                for s, w in zip(strips, widths, strict=True)
            )
        )
    console.width = _span(widths) + GAP
    console.print(table)
    console.width = screen.width


def _cell(strip: Strip, text: str, width: int, marked: bool = False) -> Text:
    # Numbers are aligned here: rich would trim the space that stands in for the mark.
    if strip.marked:
        text += MARK if marked else " "
    return Text(" " * (width - cell_len(text)) * strip.numeric + text, "bold green" if marked else "")
