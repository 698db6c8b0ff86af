"""The question that a command asks before it deletes data."""

from termkb.errors import TermkbError


def ask_confirmation(question: str, consequence: str) -> bool:
    """Return whether the user answers yes. At end of input, raise an error with `consequence`."""
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        raise TermkbError(f"no confirmation, so {consequence}: add --yes") from None
