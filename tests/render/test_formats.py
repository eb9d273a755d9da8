"""The user's text stays text, in every format."""

import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from writing import as_csv

import twd_cli

HOSTILE = [
    "<script>alert(1)</script>", "</svg><img src=x>", "[red]x[/red]", ":smile:", "a|b", "**bold**",
    "[a](b)", "`x`",
    r"\input{secret}", "100% & $x_1^2$ #~", "&amp;", 'say "hi", ok', "=1+1", "@SUM(A1)", "-2+3+cmd|' /C'!A0",
]  # fmt: skip
LINE = "classify t.csv --costs c.csv"


@pytest.fixture
def hostile(twd):
    """The first two texts are also the classes, and the third an attribute's name."""
    twd.write(
        "t.csv", as_csv([[HOSTILE[2], "d"], *([text, HOSTILE[n % 2]] for n, text in enumerate(HOSTILE))])
    )
    twd("costs --for t.csv -o c.csv")
    return twd


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href", "xlink:href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_terminal(hostile):
    out = hostile(LINE).out
    assert [text for text in HOSTILE if text not in out] == []


def test_json_is_exact(hostile):
    assert [g["key"][HOSTILE[2]] for g in hostile(f"{LINE} --format json").json["groups"]] == HOSTILE


def test_csv_guards_formulas_and_reads_them_back(hostile):
    hostile(f"{LINE} --show rows -o rows.csv")
    assert list(pd.read_csv("rows.csv")[HOSTILE[2]]) == HOSTILE[:-3] + [f"'{text}" for text in HOSTILE[-3:]]
    again = twd_cli.classify("rows.csv", "c.csv", decision="d", attributes=[HOSTILE[2]])
    assert list(again["groups"][HOSTILE[2]]) == HOSTILE


def test_markdown(hostile):
    page = Page(MarkdownIt().enable("table").render(hostile(f"{LINE} --format markdown").out))
    assert [text for text in HOSTILE if text not in page.texts] == []
    assert not {"script", "img", "a", "code"} & set(page.tags)


def test_latex(hostile):
    hostile(f"{LINE} -o r.tex")
    text = (hostile.folder / "r.tex").read_text()
    assert r"\textbackslash{}input\{secret\}" in text
    assert r"100\% \& \$x\_1\textasciicircum{}2\$ \#\textasciitilde{}" in text
    assert text.count(r"\toprule") == text.count(r"\bottomrule") > 0


def test_html_is_self_contained(hostile):
    page = Page(hostile(f"{LINE} --format html").out)
    assert [text for text in HOSTILE if text not in page.texts] == []
    assert not {"script", "img", "link"} & set(page.tags)
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert page.tags.count("svg") == 4


def test_a_browser_shows_the_report(twd):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    twd.write("t.csv", "症状,d\n发烧,流感\n发烧,感冒\n咳嗽,<b>\n")
    twd("costs --for t.csv -o c.csv")
    twd(f"{LINE} -o report.html")
    quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    quiet += " --disable-component-update --disable-sync"
    flags = [
        "--headless",
        *quiet.split(),
        f"--user-data-dir={twd.folder / 'profile'}",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    dom = subprocess.run(
        [browser, *flags, "--dump-dom", (twd.folder / "report.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert re.search('class="finding">3 rows in 2 groups', dom)
    assert re.search("<text[^>]*>surely 流感</text>", dom)
    assert "<b>" not in dom


def test_without_the_extra_the_error_gives_the_install_line(hostile, monkeypatch):
    monkeypatch.setattr("twd_cli.render.formats.find_spec", lambda name: None)
    assert "pip install '.[report]'" in hostile(f"{LINE} -o r.html", code=1).err


def test_control_characters_are_shown_escaped(twd):
    out = twd("classify - --alpha 1 --beta 0", 'a,d\n"\x1b[2Jx\ny\u202e",yes\n').out
    assert r"\x1b[2Jx\ny\u202e" in out


def test_wide_characters_keep_columns_in_line(twd):
    out = twd("classify - --alpha 1 --beta 0 --show membership", "a,d\nx,流感\ny,ok\n").out
    header, _, *rows = out.splitlines()[2:]
    assert {cell_len(row) for row in rows} == {cell_len(header)}


def test_a_narrow_pipe_cuts_no_label_or_number(twd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    label = "a label that is far too long for so narrow a screen"
    out = twd(
        "classify - --alpha 1 --beta 0 --count n --show groups", f"a,d,n\n{label},yes,123456789012\n"
    ).out
    assert label in out
    assert "123,456,789,012" in out


@pytest.mark.parametrize("section", ["groups", "rows"])
def test_long_tables_equal_their_frames(twd, monkeypatch, section):
    monkeypatch.setattr("twd_cli.render.lines.CELLS_IN_A_TASK", 1)
    table = pd.DataFrame(
        {"a": [n % 7 for n in range(3000)], "b": [f"{n % 401},b" for n in range(3000)], "c": "same"}
    )
    table["d"] = [f"k{n * n % 3}" for n in range(3000)]
    result = twd_cli.classify(table, twd_cli.costs_for(table).to_frame())
    result.write("out.csv", show=[section])
    written = pd.read_csv("out.csv", dtype={"a": str if section == "groups" else int})
    pd.testing.assert_frame_equal(written, result[section], check_dtype=False)
    assert "<table>" in result._repr_html_()
