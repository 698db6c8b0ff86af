"""The messages between a client and the server. `wire_format.py` encodes them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from termkb.completion.repl_prompt import ReplPrompt
from termkb.config.settings import Config
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.keystrokes import Impression, Key

#: A line of this length fits in a message, and is too long for the history.
_MAX_REDUCED_LENGTH = 100_000


class EngineOptions(NamedTuple):
    #: The expected profile of the first prompt, whose engine is opened at start-up.
    profile: str
    bundle: str | None = None
    learn: bool = True
    neural: bool | str = False


class SessionStarted(NamedTuple):
    """The first message on a connection. The server has no settings of its own."""

    config: Config
    options: EngineOptions
    environment: Mapping[str, str]


class ShellNames(NamedTuple):
    """The `PromptContext` fields that a shell's hook reports. They are never stored or logged."""

    aliases: Mapping[str, str] | None = None
    function_names: Collection[str] | None = None
    variable_names: Collection[str] | None = None


class PromptStarted(NamedTuple):
    """A prompt has appeared. Until the next one, each `SuggestionQuery` refers to its line."""

    profile: str
    cwd: str | None
    screen_text: str
    search_path: str | None
    shell_names: ShellNames = ShellNames()
    repl: ReplPrompt = ReplPrompt()


class LineEntered(NamedTuple):
    line: str
    profile: str
    cwd: str | None
    keys: Sequence[Key]
    impressions: Sequence[Impression]


class CommandFinished(NamedTuple):
    """The command of the last `LineEntered` has ended."""

    exit_code: int | None


class PromptRecognized(NamedTuple):
    """A prompt must be added to the known prompts."""

    identity: str


class ForgetRequest(NamedTuple):
    suggested_line: str


class JobStarted(NamedTuple):
    """The server is about to run a job, which may take effect even if no `JobDone` follows."""

    id: int
    #: In seconds since 1970, rounded as the time of a log entry is.
    time: float
    epoch: int


class JobDone(NamedTuple):
    id: int
    #: Whether the job's line has passed the privacy filter.
    is_learned: bool = False


class Job(NamedTuple):
    """A request that the relay resends to each new server until one replies with `JobDone`."""

    id: int
    request: LineEntered | ForgetRequest | PromptRecognized
    #: The prompt's profile and the forget epoch when the request was made.
    profile: str
    epoch: int
    is_resent: bool = False
    first_attempt: JobStarted | None = None


class RefinedResponse(NamedTuple):
    """A second response to the last `SuggestionQuery`, after the neural model or a load."""

    suggestions: SuggestionSet


class Notice(NamedTuple):
    text: str
    #: Whether it stays in the scrollback after the line below which it is first displayed.
    is_persistent: bool = True


class ServerStopped(NamedTuple):
    """The server has exited, or has ended the session."""

    cause: str = "its process has ended"


Request = (
    PromptStarted
    | SuggestionQuery
    | LineEntered
    | CommandFinished
    | PromptRecognized
    | ForgetRequest
)
ClientMessage = SessionStarted | Request | Job
#: Each `SuggestionQuery` gets exactly one `SuggestionSet`.
Reply = SuggestionSet | RefinedResponse | Notice | ServerStopped
ServerMessage = Reply | JobStarted | JobDone


def drop_optional_data(message: ClientMessage) -> ClientMessage:
    """Return a substitute for a `message` that exceeds the size limit."""
    match message:
        case Job(request=LineEntered(line, profile, cwd)):
            entered = LineEntered(line[:_MAX_REDUCED_LENGTH], profile, cwd, (), ())
            return message._replace(request=entered)
        case PromptStarted(profile, cwd):
            return PromptStarted(profile, cwd, "", None)
    return message
