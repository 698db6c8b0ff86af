"""The static description of a value, and of the names that it has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

lazy from termkb.completion.providers.name_table import NameTable, get_rank_weight


class Kind(IntEnum):
    """The shipped tables store these values."""

    UNKNOWN = 0
    #: In JavaScript, also a plain object such as `Math`.
    MODULE = 1
    CLASS = 2
    FUNCTION = 3
    INSTANCE = 4
    #: It depends on a scope that is still loading.
    PENDING = 5


class Symbol(NamedTuple):
    """A value. A key identifies a `Scope`, and is empty if that is unknown."""

    kind: Kind = Kind.UNKNOWN
    #: The key of its own members.
    scope_key: str = ""
    #: The key of the members of a call's result.
    result_key: str = ""
    #: The key of the members of its items, or for a function of its result's items.
    item_key: str = ""
    #: The parameters that a call may pass by name.
    keywords: Sequence[str] = ()
    accepts_other_keywords: bool = True
    has_parameters: bool = True
    #: A hidden member is valid, but is never proposed.
    is_hidden: bool = False

    @property
    def suffix(self) -> str:
        """What follows its name in an expression. A class may also be followed by a dot."""
        if self.kind != Kind.FUNCTION:
            return "." if self.kind == Kind.MODULE else ""
        return "(" if self.has_parameters else "()"


UNKNOWN = Symbol()
PENDING = Symbol(Kind.PENDING)


def create_instance(scope_key: str, item_key: str = "") -> Symbol:
    return Symbol(Kind.INSTANCE, scope_key, item_key=item_key) if scope_key else UNKNOWN


@dataclass(frozen=True)
class Scope:
    """The members of a module, a class or an object, including the inherited ones."""

    #: The most frequently used come first.
    members: Mapping[str, Symbol] = field(default_factory=dict)
    #: A package's modules, which are members only after they are imported.
    submodules: Sequence[str] = ()
    #: Whether no other public member exists.
    is_complete: bool = False

    @cached_property
    def member_table(self) -> NameTable:
        names = [name for name, member in self.members.items() if not member.is_hidden]
        return create_ranked_table([name for name in names if not name.startswith("_")])

    @cached_property
    def special_member_table(self) -> NameTable:
        """The members that start with an underscore, which are proposed only after one."""
        names = [name for name, member in self.members.items() if not member.is_hidden]
        return create_ranked_table([name for name in names if name.startswith("_")])

    @cached_property
    def submodule_table(self) -> NameTable:
        return create_ranked_table([name for name in self.submodules if not name.startswith("_")])


#: Stands in for a scope until it has loaded.
LOADING_SCOPE = Scope()


def create_ranked_table(names: Sequence[str]) -> NameTable:
    """Return a table of `names`, of which the most probable come first."""
    return NameTable({name: get_rank_weight(rank) for rank, name in enumerate(names)})
