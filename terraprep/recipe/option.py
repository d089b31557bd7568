"""How one option of a recipe is declared. It imports little, because `--help` needs it."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Literal, TypeVar, cast, get_args, get_origin

from terraprep.errors import TerraprepError

Given = TypeVar("Given")
Value = TypeVar("Value")
# Which commands take an option: all that need a field, those that take dates, or only `crop`.
Group = Literal["field", "days", "dataset"]


def _unchanged(value: Any) -> Any:
    return value


def _plain(value: Any) -> Any:
    """Returns NumPy's and pandas' scalars and arrays, at any depth, as Python's own."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if not hasattr(value, "tolist"):
        return value
    if getattr(value.dtype, "str", "").endswith("M8[ns]"):
        value = value.astype("datetime64[us]")  # Nanoseconds would come out as an integer.
    return _plain(value.tolist())


@dataclass(eq=False)
class Option(Generic[Given, Value]):
    """An attribute of `Options`, annotated with the type that users give and the type it holds.

    The command line, manifests, Python's signatures and `dataset.json` all follow from these.
    """

    metavar: str
    help: str
    _: KW_ONLY
    default: Any = None
    flag: str = ""  # Without its two hyphens. By default it is spelt like the attribute.
    group: Group = "field"
    repeats: bool = False
    prepare: Callable[[Any], Any] = _unchanged  # Reads text that the type alone would refuse.
    is_valid: Callable[[Any], object] = lambda value: True
    advice: str = ""  # What to give in place of a wrong value.
    needs: tuple[str, str] | None = None  # Another option, and what to say if that is missing.
    for_own_map: bool = False  # A season has it built in.
    chooses_plots: bool = False  # So it cannot change the plots of a stored dataset.
    relabels: bool = False  # So a season's built-in labels and split are made again.
    # In `dataset.json`. An option that is recorded "if given" may change between runs too.
    recorded: Literal["no", "fixed", "may change", "if given"] = "no"

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.flag = name, self.flag or name.replace("_", "-")
        self.given_type, self.value_type = get_args(owner.__annotations__[name])

    def __get__(self, options: Any, owner: type) -> Value:
        return cast(Value, options.given.get(self.name, self.default))

    def __set__(self, options: Any, given: Given | None) -> None:
        from pydantic import ConfigDict, TypeAdapter, ValidationError

        config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)
        value: Any = given
        if get_origin(self.value_type) is dict and hasattr(value, "to_dict"):
            # A Series of values by name. With the default index, it is a list.
            value = value if value.index.dtype.kind == "i" else value.to_dict()
        value = _plain(value)
        is_single = self.repeats and isinstance(value, str | int | float)
        try:
            prepared = self.prepare([value] if is_single else value)
            value = TypeAdapter(self.value_type, config=config).validate_python(prepared)
        except ValidationError as error:
            advice = self.advice or error.errors()[0]["msg"]
            raise TerraprepError(f"--{self.flag} is {given!r}. {advice}.") from None
        if not self.is_valid(value):
            raise TerraprepError(f"--{self.flag} is {value!r}. {self.advice}.")
        options.given[self.name] = value

    def holds(self, kind: type) -> bool:
        """Returns whether the option's value is of this type."""
        return self.value_type in (kind, kind | None)
