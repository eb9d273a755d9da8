"""The command reference, from each command's --help. `make docs` writes it."""

import click

from twd_cli.cli.commands import twd


def reference():
    root = click.Context(twd, info_name="twd", terminal_width=100, **twd.context_settings)
    pages = ["# Commands", "Generated from `--help` by `make docs`.", f"```text\n{twd.get_help(root)}\n```"]
    for name, command in twd.commands.items():
        pages += [f"## twd {name}", f"```text\n{command.get_help(click.Context(command, root, name))}\n```"]
    return "\n\n".join(pages) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
