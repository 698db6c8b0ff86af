"""The environment of the prompt at which a line is typed."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from termkb.completion.repl_prompt import ReplPrompt


class PromptContext(NamedTuple):
    """What a front end knows about the current prompt."""

    #: The prompt's working directory on this machine. None if it is unknown or the prompt is
    #: remote: then local files and programs are neither suggested nor used to reject candidates.
    cwd: str | None = None
    #: The recent output above the prompt, oldest line first. It is never stored.
    screen_text: str = ""
    #: The shell's PATH, if it may differ from this process's.
    search_path: str | None = None
    #: The shell's aliases with their expansions. These three are None unless it reported them.
    aliases: Mapping[str, str] | None = None
    function_names: Collection[str] | None = None
    variable_names: Collection[str] | None = None
    repl: ReplPrompt = ReplPrompt()
    #: Whether the text is a git commit message, for the repository around `cwd`.
    is_commit_message: bool = False
