"""Follows member accesses, calls and subscripts from one symbol to the next."""

from abc import ABC, abstractmethod

from termkb.completion.symbols.symbol import (
    LOADING_SCOPE,
    PENDING,
    UNKNOWN,
    Kind,
    Scope,
    Symbol,
    create_instance,
)

#: In a member's symbol, this key stands for that of the receiver.
SELF_KEY = "<self>"


class SymbolResolver(ABC):
    """Each method returns `UNKNOWN` if the type does not follow, and `PENDING` during a load."""

    @abstractmethod
    def get_scope(self, key: str) -> Scope | None:
        """Return the scope of `key`, `LOADING_SCOPE`, or None if there is none."""

    def find_member(self, key: str, name: str) -> Symbol | None:
        """Return the member or submodule `name` of the scope `key`, or None if it is not found."""
        if (scope := self.get_scope(key)) is None:
            return None
        if scope is LOADING_SCOPE:
            return PENDING
        if name not in scope.members and name in scope.submodules:
            return Symbol(Kind.MODULE, f"{key}.{name}")
        return scope.members.get(name)

    def get_attribute(self, receiver: Symbol, name: str) -> Symbol:
        if not (key := receiver.scope_key):
            return PENDING if receiver.kind == Kind.PENDING else UNKNOWN
        member = self.find_member(key, name) or UNKNOWN
        if SELF_KEY not in member:
            return member
        return Symbol._make(key if field == SELF_KEY else field for field in member)

    def get_result(self, callee: Symbol) -> Symbol:
        if callee.kind == Kind.PENDING:
            return PENDING
        return create_instance(callee.result_key, callee.item_key)

    def get_subscript(self, container: Symbol, *, is_slice: bool) -> Symbol:
        return PENDING if container.kind == Kind.PENDING else create_instance(container.item_key)
