"""Temporary home directories, in which every shell has the same prompt and the same history."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from report import time_call
from workloads import generate_probed_history

TERMKB_EXECUTABLE = str(Path(sys.executable).with_name("termkb"))
ZSH_AUTOSUGGESTIONS_PATH = Path("/usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh")
PROMPT = "bench$"


class Environment:
    """A home directory and environment variables, with `history` imported into `profile`."""

    def __init__(self, home: Path, history: Sequence[str], profile: str) -> None:
        self.home = home
        self.history = history
        self.variables = {
            "HOME": str(home),
            "TERMKB_HOME": str(home / "data"),
            "PATH": os.defpath,
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "PROMPT_TOOLKIT_NO_CPR": "1",
        }
        self.write_file(".bashrc", f"PS1='{PROMPT} '; unset HISTFILE")
        history_path = self.write_file("lines", "\n".join(history))
        self.import_seconds = 0.0
        if history:
            self.import_seconds = self.time_command("import", "--profile", profile, history_path)

    def write_file(self, relative_path: str, text: str) -> Path:
        """Write `text` and a newline under the home directory, and return the absolute path."""
        path = self.home / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", "utf-8")
        return path

    def enable_learning(self) -> None:
        """Give bash a history file: termkb learns no line that bash would not save."""
        with (self.home / ".bashrc").open("a") as bashrc:
            bashrc.write("HISTFILE=~/.bash_history\n")

    def time_command(self, *args: object) -> float:
        """Run termkb with `args`, and return the elapsed seconds."""
        return time_call(
            subprocess.run,
            [TERMKB_EXECUTABLE, *map(str, args)],
            env=self.variables,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
        )

    def activate_in_process(self) -> None:
        """Use this environment's data and working directory for engines opened in this process."""
        os.environ["TERMKB_HOME"] = self.variables["TERMKB_HOME"]
        os.chdir(self.home)

    def configure_zsh_and_fish(self) -> None:
        """Give zsh and fish the same prompt and history as bash."""
        self.write_file(".zshenv", "skip_global_compinit=1")
        zsh_settings = f"PS1='{PROMPT} '; HISTFILE=~/lines; HISTSIZE=200000; SAVEHIST=0"
        self.write_file(".zshrc", f"{zsh_settings}\nsource {ZSH_AUTOSUGGESTIONS_PATH}")
        fish_prompt = f"function fish_prompt; printf '{PROMPT} '; end"
        self.write_file(".config/fish/config.fish", f"set fish_greeting\n{fish_prompt}")
        self.write_file(".local/share/fish/generated_completions/none", "")
        fish_entries = (
            f"- cmd: {line}\n  when: {timestamp}"
            for timestamp, line in enumerate(self.history, 1_700_000_000)
        )
        self.write_file(".local/share/fish/fish_history", "\n".join(fish_entries))


class EnvironmentFactory:
    """Creates environments under `directory`, and divides input sizes by `size_divisor`."""

    def __init__(self, directory: Path, size_divisor: int) -> None:
        self._directory = directory
        self._size_divisor = size_divisor
        self._shell_environments: dict[int, Environment] = {}

    def scale_size(self, full_size: int) -> int:
        """Return `full_size` divided by the size divisor, but do not reduce it below 2."""
        return max(full_size // self._size_divisor, min(full_size, 2))

    def create_environment(
        self, history: Sequence[str] = (), profile: str = "shell"
    ) -> Environment:
        return Environment(Path(tempfile.mkdtemp(dir=self._directory)), history, profile)

    def get_shell_environment(self, line_count: int) -> Environment:
        """Return the shared environment with a shell history of `line_count` lines."""
        if line_count not in self._shell_environments:
            history = generate_probed_history(line_count)
            self._shell_environments[line_count] = self.create_environment(history)
        return self._shell_environments[line_count]
