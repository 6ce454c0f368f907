"""The runner. Each command is a module with `configure(parser)` and `run(options)`, which may return a status."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from sfabc.errors import InputError
from sfabc.version import __version__

COMMANDS = {
    "estimate": "estimate N, mu and theta from samples taken at several times",
    "theta": "estimate theta from one sample",
    "clock-test": "test whether all lineages mutate at one rate",
    "count": "print the counts of A, C, G and T by time and site",
    "simulate": "simulate counts, sequences or trees",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return the exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(
        prog="python -m sfabc", description="Population size and mutation rate from pooled samples."
    )
    parser.add_argument("--version", action="version", version=f"sfabc {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if words[:1] == [name]:  # only the command in use is imported
            module = import_module(f"sfabc.cli.{name.replace('-', '_')}")
            module.configure(command)
    options = parser.parse_args(words)
    try:
        status = module.run(options) or 0
        sys.stdout.flush()
    except InputError as error:
        print(f"sfabc: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("sfabc: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
