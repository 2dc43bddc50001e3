"""Flags, and what a command line gave for them. Most are made from the pydantic models, which define them once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, Generic, Literal, Self, TypeVar, Union, get_args, get_origin

import click
from click.core import ParameterSource
from pydantic.fields import FieldInfo

from tspmg_neo4j.cli.help import sections
from tspmg_neo4j.options.base import Options

Value = TypeVar("Value")
Model = TypeVar("Model", bound=Options)


def spell(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class Flag(click.Option, Generic[Value]):
    """An option that `--help` lists under a heading. `Flag[Path]` is one whose value is a `Path`."""

    name: str

    def __init__(self, name: str, section: str, help: str | None, **settings: Any) -> None:
        spellings = [f"-{name}", spell(name)] if len(name) == 1 else [spell(name)]
        super().__init__([*spellings, name], help=help, **settings)
        self.section = section


class Argument(click.Argument, Generic[Value]):
    """A value that is given by its place on the command line."""

    name: str

    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__([name], **settings)


def switch(name: str, section: str, help: str) -> Flag[bool]:
    """Return a flag that takes no value."""
    return Flag(name, section, help, is_flag=True, default=None)


@dataclass(frozen=True)
class Given:
    """The flags and arguments that were typed, or have a default. Each is looked up by its `Flag`, and has its type."""

    _values: Mapping[str, Any]

    def __contains__(self, flag: Flag[Any] | Argument[Any]) -> bool:
        return flag.name in self._values

    def __getitem__(self, flag: Flag[Value] | Argument[Value]) -> Value:
        return self._values[flag.name]

    def get(self, flag: Flag[Value] | Argument[Value]) -> Value | None:
        return self._values.get(flag.name)

    def every(self, flag: Flag[tuple[Value, ...]] | Argument[tuple[Value, ...]]) -> tuple[Value, ...]:
        """Return the values of a flag that may be repeated, or left out."""
        return self._values.get(flag.name, ())

    @property
    def names(self) -> set[str]:
        """The Python names of all that was given."""
        return set(self._values)

    def keywords(self, model: type[Options]) -> dict[str, Any]:
        """Return the given options of `model`, for a function that checks them itself."""
        return {name: value for name, value in self._values.items() if name in model.model_fields}

    def parse(self, model: type[Model]) -> Model:
        """Return the given options of `model`, checked and with its defaults."""
        return model.parse(self.keywords(model))

    def replacing(self, flag: Flag[Value], value: Value) -> Self:
        """Return this command line as if `flag` had been given that value."""
        return type(self)({**self._values, flag.name: value})


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = {flag.name: flag for flag in self.params if isinstance(flag, Flag)}
        for heading, names in sections({name: flag.section for name, flag in flags.items()}).items():
            records = [flags[name].get_help_record(ctx) for name in names]
            with formatter.section(heading):
                formatter.write_dl([record for record in records if record])


def command(*groups: Iterable[click.Parameter]) -> Callable[[Callable[[Given], None]], click.Command]:
    """Make a command of a function that takes what was given. Of two flags of one name the first stays."""
    parameters: dict[str | None, click.Parameter] = {}
    for group in groups:
        for parameter in group:
            parameters.setdefault(parameter.name, parameter)

    def decorate(function: Callable[[Given], None]) -> click.Command:
        def call(**values: Any) -> None:
            function(Given({name: value for name, value in values.items() if _is_given(name, value)}))

        return _Command(function.__name__, callback=call, params=list(parameters.values()), help=function.__doc__)

    return decorate


def _is_given(name: str, value: object) -> bool:
    if value is None:  # which `none` gives too
        return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE
    return value != ()


def flags_of(
    model: type[Options], section: str, *names: str, required: bool = True, without: Iterable[str] = ()
) -> list[Flag[Any]]:
    """Return a flag for each named field of `model`, or for all. The model keeps the defaults and the checks."""
    fields = model.model_fields
    return [_flag(name, fields[name], section, required) for name in names or fields if name not in without]


def arguments(options: Mapping[str, Any]) -> list[str]:
    """Write options as the words of a command line."""
    words = []
    for name, given in options.items():
        values = given if isinstance(given, list | tuple) else [given]
        for value in values:
            words.append(spell(name))
            if value is not True:
                words.append(str(value))
    return words


def _flag(name: str, field: FieldInfo, section: str, required: bool) -> Flag[Any]:
    kind = field.annotation
    if get_origin(kind) in (Union, UnionType):
        kind = get_args(kind)[0]  # what a command line can give
    if kind is bool:
        return _on_or_off(name, field, section)
    help = field.description or ""
    if not field.is_required() and field.default not in (None, ()):
        help += f" [default: {field.default}]"
    settings: dict[str, Any] = {"required": required and field.is_required()}
    if get_origin(kind) is Literal:
        settings |= {"type": click.Choice(get_args(kind), case_sensitive=False), "metavar": "|".join(get_args(kind))}
    elif get_origin(kind) is tuple:
        help += " [repeatable]"
        settings["multiple"] = True
    elif NoneType in get_args(field.annotation) and field.default is not None:
        settings |= {"type": _number_or_none, "metavar": "NUMBER|none"}
    else:
        settings["type"] = kind if kind in (int, float) else str
    return Flag(name, section, help, **settings)


def _on_or_off(name: str, field: FieldInfo, section: str) -> Flag[bool]:
    help = field.description or ""
    if field.default:
        help += " [default: on]"
    flag = switch(name, section, help)
    if field.default is not False:
        flag.secondary_opts = [spell(f"no_{name}")]
    return flag


def _number_or_none(text: str) -> str | None:
    """`none` lifts a default, as `None` does in Python. The model reads the number."""
    return None if text.lower() == "none" else text
