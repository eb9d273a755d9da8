"""What a chart shows, apart from how it is drawn. Only the HTML report draws them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from twd_cli.core.arrays import Floats, Ints

Numbers: TypeAlias = Sequence[float] | Floats | Ints


class Bars(NamedTuple):
    """One horizontal bar for each label, from the top down."""

    title: str
    axis: str
    labels: Sequence[str]
    values: Numbers
    low: Numbers | None = None  # an interval around each value; NaN where there is none
    high: Numbers | None = None
    highlight: int | None = None


class Line(NamedTuple):
    label: str
    x: Numbers
    y: Numbers
    is_joined: bool = True
    notes: Sequence[str] = ()  # beside its points


class Curves(NamedTuple):
    title: str
    x_axis: str
    y_axis: str
    lines: Sequence[Line]
    x_is_share: bool = False
    diagonal: bool = False  # the line y = x, as in a reliability plot
    point: tuple[str, float, float] | None = None  # one place to label
    is_small: bool = False


class HeatMap(NamedTuple):
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Floats
    marked: Ints  # [row, any] columns to outline


class RegionMap(NamedTuple):
    """The regions over probability: a line for two classes, a triangle for three."""

    title: str
    classes: Sequence[str]
    regions: Callable[[Floats], Sequence[str]]  # [point, class] probabilities → each point's region
    points: Floats | None = None  # [group, class]
    sizes: Ints | None = None
    names: Sequence[str] = ()


class Flow(NamedTuple):
    """Rows through stages: how many leave at each, by outcome. The rest go on."""

    title: str
    stages: Sequence[str]
    outcomes: Sequence[str]
    leaving: Floats | Ints  # [stage, outcome]


class Mix(NamedTuple):
    """One bar for each label, made of parts."""

    title: str
    labels: Sequence[str]
    parts: Sequence[str]
    shares: Floats  # [label, part] of the rows


class AmountMap(NamedTuple):
    """The regions over the second class's probability and one amount."""

    title: str
    second_class: str
    column: str
    low: float
    high: float
    regions: Callable[
        [Floats, Sequence[Floats]], Sequence[str]
    ]  # [point, class] and [column][point] → regions


class ThenAndNow(NamedTuple):
    """Two bars of shares for each label."""

    title: str
    labels: Sequence[str]
    then: Floats
    now: Floats


Chart: TypeAlias = ThenAndNow | AmountMap | Bars | Mix | Curves | HeatMap | RegionMap | Flow
