"""Which cells are the same value. Each distinct spelling is looked at once."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Ints, Texts, first_positions, text_bytes
from twd_cli.core.counts import Column
from twd_cli.errors import InputError
from twd_cli.reading.cells.numbers import (
    ANY_NUMBER,
    NOT_A_NUMBER,
    DecimalMarks,
    as_floats,
    as_numeric,
    matches,
    number_keys,
    stray_words,
)
from twd_cli.reading.cells.tidy import BLANKS
from twd_cli.words import MISSING, counted, listed, quoted

_WIDE_OR_NARROW = re.compile("[\u3000\uff00-\uffef]+")
_WIDE_DIGIT = "[０-９]"


def _one_width(text: str) -> str:
    # NFKC on the whole text would also make m² and m2 one value.
    even = _WIDE_OR_NARROW.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", even)


def name_key(name: str) -> str:
    """What is compared when names are matched."""
    return _one_width(name).strip(BLANKS).lower()


def _beyond_ascii(values: Texts, change: Callable[[str], str]) -> Texts:
    """Apply a change that leaves ASCII alone."""
    if text_bytes(values).isascii():
        return values
    mask = pc.invert(pc.string_is_ascii(values)).fill_null(False)
    return pc.replace_with_mask(
        values, mask, pa.array(map(change, values.filter(mask).to_pylist()), pa.string())
    )


def _with_missing(values: Texts) -> Texts:
    values = _beyond_ascii(values, lambda text: unicodedata.normalize("NFC", text))
    if b"\r" in text_bytes(values):
        values = pc.replace_substring_regex(values, "\r\n?", "\n")
    return pc.if_else(is_missing(values), None, values)


def is_missing(values: Texts) -> Texts:
    return pc.is_in(values, pa.array(MISSING))


def _cased(values: Texts) -> Texts:
    """The spellings in one width, and without a final full stop."""
    even = _beyond_ascii(values, lambda text: _one_width(text).replace("。", "."))
    return pc.replace_substring_regex(even, r"([^.])\.$", r"\1") if b"." in text_bytes(even) else even


def narrow_digits(values: Texts) -> Texts:
    wide = not text_bytes(values).isascii() and pc.any(pc.match_substring_regex(values, _WIDE_DIGIT)).as_py()
    return _beyond_ascii(values, _one_width) if wide else values


def normalise(
    columns: Sequence[Column], marks: DecimalMarks, values: str | None, as_text: Collection[str] = ()
) -> tuple[list[Column], list[str]]:
    """Columns of raw cells as columns of values, each in its first spelling; and notes on what was merged."""
    texts = [_with_missing(column.values) for column in columns]
    numeric = [
        None if c.name in as_text else as_numeric(narrow_digits(t))
        for c, t in zip(columns, texts, strict=True)
    ]
    marks.study((c.name, numbers) for c, numbers in zip(columns, numeric, strict=True) if numbers is not None)
    read, notes = [], list[str]()
    for column, text, numbers in zip(columns, texts, numeric, strict=True):
        if numbers is not None:
            read.append(_number_column(column, marks.plain(numbers), notes))
            continue
        read.append(_text_column(column, text, values, marks.name, notes))
        if column.name not in as_text and (words := stray_words(text)):
            notes.append(
                f"Read {quoted(column.name)} as text, not numbers, "
                f"because of {listed(map(quoted, words), 3)}."
            )
    return read, notes


def _number_column(column: Column, plain: Texts, notes: list[str]) -> Column:
    numbers = as_floats(plain)
    ordered = np.sort(numbers)
    if plain.null_count < 2 and not (ordered[1:] == ordered[:-1]).any():
        return replace(column, values=plain, numbers=numbers)
    same = Column.of(column.name, number_keys(plain, numbers)).codes
    first = first_positions(same)
    # Versions and codes such as 3.1 and 3.10 look like one number.
    padded = (np.bincount(same)[same] > 1) & matches(plain, r"[0-9]+\.[0-9]*[1-9]0+")
    if padded.any():
        spellings = plain.filter(same == same[padded.argmax()]).to_pylist()
        notes.append(
            f"In {quoted(column.name)}, read {listed(map(quoted, spellings), 3)} as one number; "
            f"--text keeps them apart."
        )
    return Column(column.name, plain.take(first), same.take(column.codes), numbers[first])


def _text_column(column: Column, texts: Texts, mode: str | None, source: str, notes: list[str]) -> Column:
    spelt = Column.of(column.name, texts)
    folded = spelt.values if mode == "exact" else pc.utf8_lower(_cased(spelt.values))
    same = Column.of(column.name, folded).codes
    first = first_positions(same)
    if len(first) == len(texts):
        return replace(column, values=texts)
    if len(first) < len(same):
        sets = _spellings_that_meet(spelt.values, same)
        if mode is None:
            _refuse_if_case_may_matter(f"{source}, column {quoted(column.name)}", sets, folded)
        more = f", and {counted(len(sets) - 1, 'other set')} of spellings likewise" if sets[1:] else ""
        notes.append(f"In {quoted(column.name)}, read {listed(map(quoted, sets[0]), 4)} as one value{more}.")
    return Column(column.name, spelt.values.take(first), same.take(spelt.codes).take(column.codes))


def _spellings_that_meet(spellings: Texts, same: Ints) -> list[list[str]]:
    shared = np.flatnonzero(np.bincount(same)[same] > 1)
    sets: dict[int, list[str]] = {}
    for value, spelling in zip(same[shared].tolist(), spellings.take(shared).to_pylist(), strict=True):
        sets.setdefault(value, []).append(spelling)
    return list(sets.values())


def _refuse_if_case_may_matter(place: str, sets: Sequence[Sequence[str]], folded: Texts) -> None:
    short = pc.max(pc.utf8_length(folded)).as_py() <= 2
    for spellings in sets:
        forms = {_one_width(spelling).rstrip(".。") for spelling in spellings}
        words = [word for form in forms for word in re.findall(r"[^\W\d_]+", form)]
        if len(forms) > 1 and (short or any(w not in (w.lower(), w.upper(), w.capitalize()) for w in words)):
            raise InputError(
                f"{place}: {listed(map(quoted, spellings), 4)} differ only in letter case, which may matter.",
                "Use --values fold if they are one value, or --values exact if they are different.",
            )


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Values that are already known, as a model's are, for reading further cells the same way."""

    values: Texts  # null is the missing value
    numeric: bool
    exact: bool = False  # whether letter case tells values apart

    @cached_property
    def keys(self) -> Texts:
        return self._spelt(self.values, DecimalMarks("", ",", "."))[1]

    def read(self, column: Column, marks: DecimalMarks) -> Column:
        """Raw cells on these values. Values never seen come after them, so their codes are the highest.

        In a numeric vocabulary, a cell that is no number is a value never seen, and its number is NaN.
        """
        texts = _with_missing(column.values)
        if self.numeric:
            texts = narrow_digits(texts)
            marks.study([(column.name, texts.filter(matches(texts, ANY_NUMBER)))])
        spellings, keys = self._spelt(texts, marks)
        known = pc.index_in(keys, value_set=self.keys)
        unseen = np.flatnonzero(known.is_null())
        codes = np.array(known.fill_null(0))
        codes[unseen] = len(self.values) + np.arange(len(unseen))
        values = pa.concat_arrays([self.values, spellings.take(unseen)])
        numbers = as_floats(pc.if_else(matches(values, ANY_NUMBER), values, None)) if self.numeric else None
        return Column(column.name, values, codes.take(column.codes), numbers)

    def _spelt(self, texts: Texts, marks: DecimalMarks) -> tuple[Texts, Texts]:
        """Each value as it is shown, and as it is compared."""
        if not self.numeric:
            return texts, texts if self.exact else pc.utf8_lower(_cased(texts))
        texts = pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(NOT_A_NUMBER)), None, texts)
        numeric = matches(texts, ANY_NUMBER)
        plain = marks.plain(pc.if_else(numeric, texts, None))
        return pc.if_else(numeric, plain, texts), pc.if_else(
            numeric, number_keys(plain, as_floats(plain)), texts
        )


def label_keys(labels: Sequence[str], exact: bool = False) -> list[str | None]:
    """What is compared when a class in one file is matched to a label in another."""
    texts = _with_missing(pa.array(labels, pa.string()))
    narrow = narrow_digits(texts)
    numbers, words = Vocabulary(narrow, numeric=True).keys, Vocabulary(texts, False, exact).keys
    return list(pc.if_else(matches(narrow, ANY_NUMBER), numbers, words).to_pylist())


def match_labels(labels: Sequence[str], known: Sequence[str], exact: bool = False) -> list[int | None]:
    """Each label's place among the known ones: as written, or else as the same value in another spelling."""
    places: list[int | None] = list(map({name: place for place, name in enumerate(known)}.get, labels))
    if None not in places:
        return places
    keys = label_keys([*known, *labels], exact)
    known_keys = keys[: len(known)]
    for index, key in enumerate(keys[len(known) :]):
        if places[index] is None and key is not None and known_keys.count(key) == 1:
            places[index] = known_keys.index(key)
    return places
