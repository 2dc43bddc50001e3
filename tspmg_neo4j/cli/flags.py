"""Flags made from the pydantic models, so that an option is defined once."""

from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click
from click.core import ParameterSource
from pydantic.fields import FieldInfo

from tspmg_neo4j.options.base import Options

Given = dict[str, Any]  # the flags on the command line, by their Python names


def spell(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class Flag(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, name: str, section: str, help: str | None, **settings: Any) -> None:
        spellings = [f"-{name}"] * (len(name) == 1) + [spell(name)]
        super().__init__([*spellings, name], help=help, **settings)
        self.section = section


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = [flag for flag in self.params if isinstance(flag, Flag)]
        for section, members in groupby(flags, lambda flag: flag.section):
            with formatter.section(section):
                formatter.write_dl([record for flag in members if (record := flag.get_help_record(ctx))])


def command(*groups: Iterable[click.Parameter]) -> Callable[[Callable[[Given], None]], click.Command]:
    """Make a command of a function that takes the flags that were given. Of two flags of one name the first stays."""
    parameters: dict[str | None, click.Parameter] = {}
    for parameter in (parameter for group in groups for parameter in group):
        parameters.setdefault(parameter.name, parameter)

    def decorate(function: Callable[[Given], None]) -> click.Command:
        def call(**values: Any) -> None:
            origin = click.get_current_context().get_parameter_source
            typed = {name for name in values if origin(name) is ParameterSource.COMMANDLINE and values[name] != ()}
            function({name: value for name, value in values.items() if value or name in typed})

        return _Command(function.__name__, callback=call, params=list(parameters.values()), help=function.__doc__)

    return decorate


def flags_of(model: type[Options], section: str, *names: str, required: bool = True) -> list[Flag]:
    """Return a flag for each named field of `model`, or for all. The model keeps the defaults and the checks."""
    fields = model.model_fields
    return [_flag(name, fields[name], section, required) for name in names or fields]


def pick(given: Mapping[str, Any], model: type[Options]) -> Given:
    """Return those of the given flags that are fields of `model`."""
    return {name: value for name, value in given.items() if name in model.model_fields}


def arguments(options: Mapping[str, Any]) -> list[str]:
    """Write options as the words of a command line."""
    words = []
    for name, value in options.items():
        for one in value if isinstance(value, list | tuple) else [value]:
            words += [spell(name)] if one is True else [spell(name), str(one)]
    return words


def _flag(name: str, field: FieldInfo, section: str, required: bool) -> Flag:
    kind = field.annotation
    if get_origin(kind) in (Union, UnionType):
        kind = get_args(kind)[0]  # what a command line can give
    help = field.description or ""
    if kind is bool:
        flag = Flag(name, section, help + " [default: on]" * bool(field.default), is_flag=True, default=None)
        if field.default is not False:
            flag.secondary_opts = [spell(f"no_{name}")]
        return flag
    if not field.is_required() and field.default not in (None, ()):
        help += f" [default: {field.default}]"
    settings: dict[str, Any] = {"required": required and field.is_required()}
    if get_origin(kind) is Literal:
        settings |= {"type": click.Choice(get_args(kind), case_sensitive=False), "metavar": "|".join(get_args(kind))}
    elif get_origin(kind) is tuple:
        help += " [repeatable]"
        settings["multiple"] = True
    elif NoneType in get_args(field.annotation) and field.default is not None:  # `none` lifts it, as None does
        settings |= {"type": lambda text: None if text.lower() == "none" else text, "metavar": "NUMBER|none"}
    else:
        settings["type"] = kind if kind in (int, float) else str
    return Flag(name, section, help, **settings)
