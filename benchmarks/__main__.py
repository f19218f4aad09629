"""Runs the click command `main` of the module or package that the first argument names."""

import pkgutil
from importlib import import_module

import click

import benchmarks


class Benchmarks(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name.startswith("_") or cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"benchmarks.{cmd_name}"), "main", None)


Benchmarks(help="Measure pywi beside its rivals.")(prog_name="python -m benchmarks")
