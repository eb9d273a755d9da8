"""One self-contained page, which needs neither a network nor JavaScript."""

from collections.abc import Iterator, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from twd_cli.render.document import now
from twd_cli.render.grid import Part, bands, page_wide


def _fill(template: str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader("twd_cli", "render"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return pages.get_template(template).render(bands=bands, page_wide=page_wide, **values)


def render_html(title: str, finding: str, parts: Sequence[Part]) -> Iterator[bytes]:
    from twd_cli.render.charts import as_svg

    # matplotlib has escaped the text in its SVG.
    charts = [
        [(chart.title, Markup(as_svg(chart, f"{p}-{c}"))) for c, chart in enumerate(now(part.section.charts))]
        for p, part in enumerate(parts)
    ]
    yield _fill("page.html.j2", title=title, finding=finding, parts=parts, charts=charts).encode()


def notebook_html(parts: Sequence[Part]) -> str:
    """The sections alone, for a notebook to style."""
    return _fill("sections.html.j2", finding=None, parts=parts, charts=[[] for _ in parts])
