"""Let commands share a set of options, as one dataclass argument."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def with_groups_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass argument as options, and hand the command the dataclass."""
    declared = signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in declared.items() if is_dataclass(each.annotation)}
    options = [each for name, each in declared.items() if name not in groups]
    options += [each for group in groups.values() for each in signature(group).parameters.values()]

    @wraps(command)
    def expanded(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in signature(group).parameters})
        command(**given)

    expanded.__signature__ = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in options])  # type: ignore[attr-defined]
    expanded.__annotations__ = {each.name: each.annotation for each in options}
    return expanded


def as_arguments(*groups: Any) -> Iterator[str]:
    """Write groups of options as they would be typed, without those at their defaults."""
    for group in groups:
        for field in fields(group):
            flag, value = f"--{field.name.replace('_', '-')}", getattr(group, field.name)
            if value == field.default:
                continue
            if isinstance(value, bool):
                yield flag if value else flag.replace("--", "--no-", 1)
            else:
                for each in value if isinstance(value, list) else [value]:
                    yield from (flag, str(each))
