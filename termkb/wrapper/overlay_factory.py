"""Creates the overlay, while the wrapped program is starting."""

import codecs
import locale
from collections.abc import Sequence

from termkb.history.known_prompts import load_known_prompts
from termkb.terminal.console import Console
from termkb.terminal.screen import Screen
from termkb.wrapper.child_process import ChildProcess
from termkb.wrapper.foreground_process import ForegroundProcess
from termkb.wrapper.options import WrapperOptions
from termkb.wrapper.overlay.controller import OverlayController
from termkb.wrapper.tracking.line_tracker import LineTracker
from termkb.wrapper.tracking.prompt_detector import PromptDetector


def create_overlay(
    console: Console, child: ChildProcess, argv: Sequence[str], options: WrapperOptions
) -> OverlayController:
    """Return the overlay for `child`, which runs `argv`."""
    config = options.config
    encoding = codecs.lookup(locale.getencoding()).name
    foreground = ForegroundProcess(child.master, child.tty, child.pid, argv)
    detector = PromptDetector(foreground, load_known_prompts(), config.prompts, options.profile)
    tracker = LineTracker(Screen(*console.get_size(), encoding), foreground, detector)
    return OverlayController(tracker, foreground, config, encoding)
