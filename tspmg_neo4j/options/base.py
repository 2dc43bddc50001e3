"""What all sets of options share."""

from collections.abc import Iterable, Mapping
from types import NoneType
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean


def _one_or_several(value: Any) -> Any:
    if value is None:
        return ()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(value)
    return (value,)


def _items(value: Any) -> Any:
    return tuple(sorted({str(item).strip() for item in _one_or_several(value)}))


Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_several)]
Items = Annotated[tuple[str, ...], BeforeValidator(_items)]


class Options(BaseModel):
    """A set of options whose faults are reported as one `TspmgError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, camel_case: bool = False) -> Self:
        """Validate `values`. `None` unsets an option, or else gives its default. A job's keys are in `camel_case`."""
        spell = to_camel if camel_case else str
        fields = {spell(name): name for name in cls.model_fields}
        for key in values:
            if key not in fields:
                raise TspmgError(f'There is no option "{key}".{did_you_mean(key, fields)}')
        nullable = {name for name, field in cls.model_fields.items() if NoneType in get_args(field.annotation)}
        given = {fields[key]: value for key, value in values.items() if value is not None or fields[key] in nullable}
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            raise _first_fault(invalid) from None


def _first_fault(invalid: ValidationError) -> TspmgError:
    fault = invalid.errors()[0]
    name = str(fault["loc"][0])
    if fault["type"] == "missing":
        return TspmgError("The option ", Option(name), " is required.")
    message = fault["msg"].removeprefix("Value error, ")
    return TspmgError(Option(name, fault["input"]), f" is not allowed: {message[0].lower()}{message[1:]}.")


def like(model: type[Options], name: str, default: Any = ...) -> Any:
    """Return a field of another model, perhaps with another default."""
    known = model.model_fields[name]
    field = Field(known.default if default is ... else default, description=known.description)
    field.metadata = known.metadata
    return field
