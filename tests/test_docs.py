"""Every command and script that the docs show is run, and prints what they show."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from reference import reference

from twd_cli.cli.commands import twd as command

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BREAK = "\0"


def blocks(page, *languages):
    return re.findall(
        rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    )


@pytest.fixture
def checkout(twd):
    shutil.copytree(ROOT / "samples", twd.folder / "samples")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name
)
def test_commands_print_what_is_shown(checkout, page):
    """A page is one shell session at 80 columns. A line of "…" stands for any lines; so does showing none."""
    steps = re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE
    )
    script = "".join(f"{{ {line}\n}} 2>&1; printf '\\0'\n" for line, _ in steps)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.run(
        ["bash", "-c", script],
        env=os.environ | {"PATH": path, "COLUMNS": "80"},
        capture_output=True,
        text=True,
    ).stdout
    for (line, shown), output in zip(steps, printed.split(BREAK)[:-1], strict=True):
        assert not re.search("Error|Traceback|not found", output) or "Error" in shown, line
        if re.search(r"twd (fit|evaluate|explain|predict)", line):  # an optimiser's digits vary by machine
            shown, output = (re.sub(r"[-\d.,─╌ ]+", " ", text) for text in (shown, output))
        pattern = "".join(
            "(?:.*\n)*" if row == "…" else f"{re.escape(row)}\n" for row in shown.splitlines() or ["…"]
        )
        assert re.fullmatch(pattern, output), f"$ {line}\n{output}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_scripts_run(checkout, page):
    exec("".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_command_hides_from_these_tests_and_links_lead_somewhere(page):
    assert not re.search(r"^\s*(\$ )?twd ", "".join(blocks(page, "sh", "bash", "shell")), re.MULTILINE)
    links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text().split() == reference().split(), "run: make docs"


@pytest.mark.parametrize("name", command.commands)
def test_help_opens_with_an_example(twd, name):
    assert twd(f"{name} --help").out.splitlines()[2].strip().startswith(f"Example: twd {name} ")


def test_completion(twd):
    asking = {"_TWD_COMPLETE": "bash_complete", "COMP_WORDS": "twd classify --max-d", "COMP_CWORD": "2"}
    with twd.process("", env=os.environ | asking) as process:
        assert process.communicate()[0] == b"plain,--max-deferral\n"
