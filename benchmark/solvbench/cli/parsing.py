"""Rejection of repeated single-valued options. Typer would keep only the last value."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption


def _check_repeated_options(command: TyperCommand | TyperGroup, ctx: Any, args: list[str]) -> None:
    """Raise a usage error if `args` repeats an option that is not declared as a list."""
    _, _, occurrences = command.make_parser(ctx).parse_args(list(args))
    for option, count in Counter(occurrences).items():
        if count == 1 or not isinstance(option, TyperOption) or option.multiple or option.count:
            continue
        # Repeating a flag discards nothing, unless it has a negation as in --cache/--no-cache.
        if not option.is_flag or option.secondary_opts:
            names = "/".join([*option.opts, *option.secondary_opts])
            ctx.fail(f"{names} takes one value, but is given {count} times.")


class _StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _check_repeated_options(self, ctx, args)
        return super().parse_args(ctx, args)


class _StrictGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _check_repeated_options(self, ctx, args)
        return super().parse_args(ctx, args)


class StrictTyper(typer.Typer):
    """A Typer application in which a repeated single-valued option is a usage error.

    Parameters
    ----------
    **settings
        The arguments of `typer.Typer`, except ``cls``.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(cls=_StrictGroup, **settings)

    def command(self, name: str | None = None, **settings: Any) -> Any:
        """Return a decorator that registers a command; see `typer.Typer.command`."""
        return super().command(name, cls=_StrictCommand, **settings)
