"""Drives the overlay without a terminal, a program or an engine."""

from termkb.config.settings import Config
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.history.known_prompts import compute_prompt_id
from termkb.server.protocol import LineEntered, PromptStarted
from termkb.suggestion import Suggestion
from termkb.terminal.screen import Screen
from termkb.wrapper.foreground_process import ForegroundProcess, ProgramInfo, TerminalMode
from termkb.wrapper.overlay.controller import OverlayController
from termkb.wrapper.tracking.line_tracker import LineTracker
from termkb.wrapper.tracking.prompt_detector import PromptDetector


class FakeProcess(ForegroundProcess):
    """A foreground process that always runs `argv`, with the terminal in raw mode."""

    def __init__(self, argv):
        super().__init__(-1, "", 0, argv)
        self._argv = argv

    def get_terminal_mode(self):
        return TerminalMode(canonical=False, echo=False)

    def get_group_id(self):
        return 1

    def get_program(self):
        return ProgramInfo(self._argv, is_wrapped=True)


def create_overlay(argv, columns, rows, known_prompts=()):
    process = FakeProcess(argv)
    prompt_ids = {compute_prompt_id("shell", prompt) for prompt in known_prompts}
    tracker = LineTracker(Screen(columns, rows), process, PromptDetector(process, prompt_ids, {}))
    return OverlayController(tracker, process, Config(), "utf-8")


class SimulatedOverlay:
    """An overlay of 40 columns and 10 rows. Each query gets one suggestion in every slot."""

    def __init__(self, argv, known_prompts):
        self.learned_lines, self.screen_texts = [], []
        self._overlay = create_overlay(argv, 40, 10, known_prompts)
        self._now = 0

    @property
    def is_docked(self):
        return self._overlay.reserved_row_count == 1

    def write_output(self, text):
        """Handle the program's `text`. Return what is forwarded, before the overlay is drawn."""
        overlay = self._overlay
        overlay.to_terminal.clear()
        overlay.handle_output(text.encode(), self._now)
        forwarded_text = overlay.to_terminal.decode()
        self._now += 1
        overlay.handle_timeout(self._now)
        while overlay.tracker.requests:
            self._handle_request(overlay.tracker.requests.pop(0))
        return forwarded_text

    def type_keys(self, keys, *, echo):
        """Type `keys`, and then write `echo`. Return what the program gets."""
        self._overlay.to_program.clear()
        self._overlay.handle_input(keys.encode(), self._now)
        self.write_output(echo)
        return self._overlay.to_program.decode()

    def is_key_taken(self, key):
        return self.type_keys(key, echo="") != key

    def _handle_request(self, request):
        match request:
            case SuggestionQuery(text=text):
                slots = tuple(Suggestion(len(text), word) for word in ("one", "two", "three"))
                self._overlay.handle_replies([SuggestionSet(text, "ghost", slots)], self._now)
            case LineEntered(line=line):
                self.learned_lines.append(line)
            case PromptStarted(screen_text=screen_text):
                self.screen_texts.append(screen_text)
