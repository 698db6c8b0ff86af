"""Creates the facts for a profile's language."""

from termkb.completion.repl_facts import ReplFacts
from termkb.history.profile_history import ProfileHistory
lazy from termkb.completion.node.facts import NodeFacts
lazy from termkb.completion.python.facts import PythonFacts
lazy from termkb.completion.sql.sql_facts import SqlFacts


def create_repl_facts(history: ProfileHistory) -> ReplFacts | None:
    """Return the facts for the profile of `history`, or None if it has no known language."""
    # A language's package is a lazy import, so only the case that matches loads one.
    match history.profile:
        case "python":
            return PythonFacts()
        case "node":
            return NodeFacts()
        case "sql":
            return SqlFacts(history.create_schema_store())
        case _:
            return None
