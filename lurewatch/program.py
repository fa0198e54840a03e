"""Typer, with plain help and with groups of options that a command takes as one parameter."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer
from typer.core import TyperCommand


def program(help: str, *commands: Callable[..., None]) -> typer.Typer:
    app = typer.Typer(
        help=help,
        short_help=help,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # With Rich, `--help` takes twice as long.
    )
    for command in commands:
        name = command.__name__.removesuffix("_")
        app.command(name, cls=_Command, short_help=command.__doc__)(_spread(command))
    return app


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An unset shell variable gives an empty value, which as a path would mean the current folder."""
        given = self.make_parser(ctx).parse_args(list(args))[0]
        for parameter in ctx.command.params:
            value = given.get(parameter.name)
            if "" in (value if isinstance(value, list | tuple) else [value]):
                raise typer.BadParameter("it is empty", ctx, parameter)
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_argument_name(each) for each in self.params if _is_argument(each))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Typer heeds an option's panel only when Rich draws the help, and shows arguments' Python types."""
        sections = defaultdict(list)
        for parameter in sorted(self.get_params(ctx), key=_is_argument, reverse=True):
            if _is_argument(parameter):
                sections["Arguments"].append((_argument_name(parameter), getattr(parameter, "help", "")))
            elif record := parameter.get_help_record(ctx):
                sections[getattr(parameter, "rich_help_panel", None) or "Options"].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def _argument_name(parameter: Any) -> str:
    return str(parameter.metavar or parameter.name.upper())


def _spread(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a NamedTuple parameter as an option, and hand the command the tuple."""
    groups, flat = {}, list[inspect.Parameter]()
    for name, parameter in inspect.signature(command).parameters.items():
        if hasattr(parameter.annotation, "_fields"):
            groups[name] = parameter.annotation
            flat += inspect.signature(parameter.annotation).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def spread(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(*map(given.pop, group._fields))
        command(**given)

    spread.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return spread
