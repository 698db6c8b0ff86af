"""The life cycle of one wrapped run, from starting the program to exiting with its status."""

import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
lazy import resource

from termkb.system.runtime_tuning import freeze_allocations
from termkb.terminal.console import Console
from termkb.terminal.escape import WRAPPER_EXITED, WRAPPER_STARTED
from termkb.wrapper.child_process import ChildProcess
from termkb.wrapper.environment import TTY_VARIABLE
from termkb.wrapper.relay import Relay
from termkb.wrapper.shell_integration.launch_arguments import add_shell_hooks
lazy from termkb.profiles import resolve_profile
lazy from termkb.server.client import EngineClient
lazy from termkb.server.protocol import EngineOptions
lazy from termkb.wrapper.line_editor.editing_relay import EditingRelay
lazy from termkb.wrapper.options import WrapperOptions
lazy from termkb.wrapper.overlay_factory import create_overlay

#: `script`, ssh and sudo each put another pty between two wrappers, which hides the outer one.
_NESTING_VARIABLES = (TTY_VARIABLE, "SSH_TTY", "SUDO_USER")


class WrapperSession:
    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        """Start the program `argv`. If this raises, the program has not run."""
        self._argv = argv
        self._console = Console()
        launch_argv, launch_env = add_shell_hooks(argv, env)
        self._relay = Relay(self._console, ChildProcess(launch_argv, launch_env, self._console))

    def run_until_exit(self, get_options: Callable[[], WrapperOptions], *, edit: bool) -> int:
        """Relay until the program ends; then return its exit code or terminate with its signal.

        With `edit`, use termkb's line editor instead of the overlay.
        """
        console = self._console
        may_be_nested = any(name in os.environ for name in _NESTING_VARIABLES)
        initial_output = WRAPPER_STARTED.encode() if may_be_nested else b""
        try:
            try:
                with freeze_allocations():
                    if edit:
                        self._add_line_editor(get_options())
                    else:
                        self._add_overlay(get_options, initial_output)
            except Exception as error:
                self._relay.report_error(f"running without suggestions: {error}")
            wait_status = self._relay.run_event_loop(initial_output)
        finally:
            if may_be_nested:
                with suppress(OSError):
                    os.write(console.fd, WRAPPER_EXITED.encode())
            console.restore_mode()
            self._relay.close()
        self._relay.propagate_interrupt(wait_status)
        return exit_with_status(wait_status)

    def _add_line_editor(self, options: WrapperOptions) -> None:
        if options.config.error_message:
            print(f"termkb: {options.config.error_message}", file=sys.stderr)
        self._relay = EditingRelay(self._console, self._relay.child, self._argv, options)

    def _add_overlay(
        self, get_options: Callable[[], WrapperOptions], initial_output: bytes
    ) -> None:
        """Import and attach the overlay. Between the steps, display any prompt that has arrived."""
        relay = self._relay
        relay.take_terminal(initial_output)
        relay.forward_early_output()
        options = get_options()
        relay.forward_early_output()
        client = _connect_to_server(self._argv, options)  # the engine opens during the next step
        relay.forward_early_output()
        overlay = create_overlay(self._console, relay.child, self._argv, options)
        relay.attach_overlay(overlay, client)


def _connect_to_server(argv: Sequence[str], options: WrapperOptions) -> EngineClient:
    config, profile = options.config, options.profile or resolve_profile(argv)
    return EngineClient(
        config, EngineOptions(profile, options.bundle, options.learn, config.neural)
    )


def exit_with_status(wait_status: int) -> int:
    """Terminate with the signal in `wait_status`, if it has one; otherwise return its exit code."""
    if not os.WIFSIGNALED(wait_status):
        return os.WEXITSTATUS(wait_status)
    signal_number = os.WTERMSIG(wait_status)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # do not overwrite the program's core dump
    if signal_number != signal.SIGKILL:
        signal.signal(signal_number, signal.SIG_DFL)
    os.kill(os.getpid(), signal_number)
    return 128 + signal_number
