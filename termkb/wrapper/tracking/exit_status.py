"""Reports the exit status of the last learned line to the engine, exactly once."""

from termkb.server.protocol import CommandFinished, Request
from termkb.wrapper.tracking.area_finder import AreaFinder
from termkb.wrapper.tracking.error_messages import infer_exit_status
from termkb.wrapper.tracking.error_scanner import MAX_SCANNED_BYTES, ErrorScanner
from termkb.wrapper.tracking.screen_text import read_command_outputs


class ExitStatusReporter:
    """Uses the first available source: a shell's marker, streamed output, or the screen."""

    def __init__(self, area_finder: AreaFinder, requests: list[Request]) -> None:
        #: The profile of the last learned line; "" once its status has been reported.
        self.pending_profile = ""
        self._area_finder = area_finder
        self._requests = requests
        self._error_scanner: ErrorScanner | None = None
        #: For how much more output the pane is searched for an error message.
        self._remaining_pane_bytes = 0

    def start_scanning(self, *, is_in_pane: bool) -> None:
        """Scan the pending line's output for an error message, as no marker will follow it.

        A multiplexer's output also has other panes and earlier messages, so its screen is read.
        """
        if self.pending_profile and is_in_pane:
            self._remaining_pane_bytes = MAX_SCANNED_BYTES
        elif self.pending_profile:
            self._error_scanner = ErrorScanner(self.pending_profile)

    def scan_output(self, data: bytes, *, is_fullscreen: bool) -> None:
        """Scan `data`, which has been queued for the screen."""
        status = None
        if self._remaining_pane_bytes > 0:
            self._remaining_pane_bytes -= len(data)
            status = self._infer_status_from_screen()
        elif self._error_scanner and not is_fullscreen:
            status = self._error_scanner.scan_output(data)
        if status:
            self.report_status(status)

    def report_from_screen(self) -> None:
        """Report the status that the output above the cursor implies, which may be None."""
        if self.pending_profile:
            self.report_status(self._infer_status_from_screen())

    def report_status(self, status: int | None) -> None:
        """Queue `status` for the pending line, if there is one."""
        if self.pending_profile:
            self._requests.append(CommandFinished(status))
        self.pending_profile, self._error_scanner = "", None
        self._remaining_pane_bytes = 0

    def _infer_status_from_screen(self) -> int | None:
        last_output = read_command_outputs(self._area_finder.find_area().output_grid)[-1]
        return infer_exit_status(self.pending_profile, last_output)
