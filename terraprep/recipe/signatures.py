"""Giving a function that takes `**options` each option as a named, typed parameter."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from terraprep.recipe.options import OPTIONS, Options

Keywords = ParamSpec("Keywords")
First = TypeVar("First")
Second = TypeVar("Second")
Made = TypeVar("Made")


class _WithOptions(Generic[Keywords]):
    """Type checkers follow the overloads, and `help` and notebooks follow `__signature__`."""

    def __init__(self, options: Callable[Keywords, Options]) -> None: ...

    @overload
    def __call__(
        self, function: Callable[[First], Made]
    ) -> Callable[Concatenate[First, Keywords], Made]: ...

    @overload
    def __call__(
        self, function: Callable[[First, Second], Made]
    ) -> Callable[Concatenate[First, Second, Keywords], Made]: ...

    def __call__(self, function: Any) -> Any:
        own = signature(function)
        *leading, _ = own.parameters.values()
        named = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=each.given_type | None)
            for name, each in OPTIONS.items()
            if name not in own.parameters
        ]
        function.__signature__ = own.replace(parameters=[*leading, *named])
        return function


with_options = _WithOptions(Options)
