"""Which cells are numbers, and which number each is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Bools, Floats, Texts
from twd_cli.errors import InputError
from twd_cli.words import quoted

NOT_A_NUMBER = ("na", "nan", "n/a", "#n/a")

_POWER = r"(?:[eE][+-]?[0-9]{1,4})?"
_GAP = "[ '\u00a0\u202f’]"


def _written_with(point: str, thousands: str) -> str:
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{thousands}|{_GAP})[0-9]{{3}})+"
    return f"[+−-]?(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+){_POWER}"


PLAIN = rf"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){_POWER}|(?i:inf|infinity))"
WITH_POINT = _written_with(r"\.", ",")
WITH_COMMA = _written_with(",", r"\.")
ANY_NUMBER = f"{PLAIN}|{WITH_POINT}|{WITH_COMMA}"
EITHER_WAY = "[+−-]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # 1.000 is one, or a thousand
CODE = "[+-]?0[0-9].*"
FLOAT_DIGITS = 15  # two decimals of so many digits never round to one float

_ANY_NUMBER = re.compile(ANY_NUMBER)


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(cell) is not None


def matches(values: Texts, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(values, f"^(?:{pattern})$").fill_null(False))


def as_numeric(values: Texts) -> Texts | None:
    """The values with every spelling of missing as null, if all the rest are numbers."""
    for cell in values[:20].to_pylist():  # most text columns end here
        if cell is not None and not is_number(cell) and cell.lower() not in NOT_A_NUMBER:
            return None
    numeric = matches(values, ANY_NUMBER)
    if not numeric.any() or not matches(values.filter(~numeric).drop_null(), _MISSING_WORDS).all():
        return None
    return values if numeric.all() else pc.if_else(numeric, values, None)


def stray_words(values: Texts) -> list[str]:
    """The few words that keep a column of many numbers from being numeric."""
    if len(values) < 10 or sum(is_number(cell or "") for cell in values[:10].to_pylist()) < 7:
        return []
    words = values.filter(~matches(values, f"{ANY_NUMBER}|{_MISSING_WORDS}")).drop_null()
    return list(words.to_pylist()) if 5 * len(words) <= len(values) else []


_MISSING_WORDS = f"(?i:{'|'.join(NOT_A_NUMBER)})"


@dataclass
class DecimalMarks:
    """What a file's numbers show of its decimal mark. It settles only numbers such as 1.000."""

    name: str
    delimiter: str
    given: str | None = None  # ".", "," or "either"
    fix: str = "Name the decimal mark with --decimal . or --decimal ,"
    _points: bool = False
    _commas: bool = False
    _sure_point: bool = False
    _sure_comma: bool = False
    _unsure: tuple[str, str] | None = None  # a column, and a value that reads both ways
    _beside_whole_numbers: bool = False

    def study(self, columns: Iterable[tuple[str, Texts]]) -> None:
        """Take in numeric columns, and stop if a number among all those seen could be misread."""
        if self.given:
            return
        for name, values in columns:
            points, commas = (np.asarray(pc.match_substring(values, mark).fill_null(False)) for mark in ".,")
            self._points |= bool(points.any())
            self._commas |= bool(commas.any())
            if not (points.any() or commas.any()):
                continue
            unsure = matches(values, EITHER_WAY)
            self._sure_point |= bool((points & ~unsure).any())
            self._sure_comma |= bool(matches(values.filter(commas & ~unsure), WITH_COMMA).any())
            if unsure.any():
                self._unsure = self._unsure or (name, values[int(unsure.argmax())].as_py())
                self._beside_whole_numbers |= len(values) - values.null_count > (points | commas).sum()
        if self._unsure and self._in_doubt():
            name, value = self._unsure
            raise InputError(
                f"{self.name}{name and f', column {quoted(name)}'}: {quoted(value)} could be "
                f"{figure_of(value, ',' if ',' in value else '.')} or {re.sub('[.,]', '', value)}.",
                self.fix,
            )

    def _in_doubt(self) -> bool:
        if self._commas:
            return self._points or not (self.delimiter == ";" or self._sure_comma)
        # Where semicolons separate, 1.200 beside 950 is likely to be twelve hundred.
        return self.delimiter == ";" and self._beside_whole_numbers and not self._sure_point

    def plain(self, values: Texts) -> Texts:
        """Numbers written with a point, and with no mark between thousands."""
        comma_first = self.given == "," or (self.given is None and self._commas and not self._points)
        if not comma_first and (matches(values, PLAIN) | np.asarray(values.is_null())).all():
            return values
        comma = matches(values, WITH_COMMA) if comma_first else ~matches(values, f"{PLAIN}|{WITH_POINT}")
        if self.given == "either":
            comma |= matches(values, WITH_COMMA) & ~matches(values, PLAIN)
        swapped = pc.replace_substring(pc.replace_substring(values, ".", ""), ",", ".")
        written = pc.if_else(comma, swapped, values)
        return pc.replace_substring(pc.replace_substring_regex(written, f",|{_GAP}", ""), "−", "-")


def figure_of(value: str, point: str) -> str:
    return f"{float(value.replace(point, '.').replace('−', '-')):g}"


def as_floats(plain: Texts) -> Floats:
    return np.asarray(plain.cast(pa.float64()).to_numpy(zero_copy_only=False))


def number_keys(plain: Texts, numbers: Floats) -> Texts:
    """One text for each number, however it is spelt. A code such as 007 is its own key."""
    shortest = pa.array(numbers + 0.0, from_pandas=True).cast(pa.string())
    extreme = ~((np.abs(numbers) > 1e-300) & (np.abs(numbers) < 1e300))
    long = np.asarray(pc.binary_length(plain).fill_null(0)) > FLOAT_DIGITS
    unsure = (long | extreme) & np.asarray(pc.not_equal(plain, shortest).fill_null(False))
    if unsure.any():
        pairs = zip(plain.filter(unsure).to_pylist(), shortest.filter(unsure).to_pylist(), strict=True)
        keys = [short if Decimal(text) == Decimal(short) else _all_digits(text) for text, short in pairs]
        shortest = pc.replace_with_mask(shortest, pa.array(unsure), pa.array(keys, pa.string()))
    return pc.if_else(matches(plain, CODE), plain, shortest)


def _all_digits(text: str) -> str:
    sign, digits, power = Decimal(text).as_tuple()
    kept = "".join(map(str, digits)).rstrip("0")
    return f"{'-' * sign}{kept}E{int(power) + len(digits) - len(kept)}"
