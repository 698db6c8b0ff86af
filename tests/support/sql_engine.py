"""Drives an in-process engine as the wrapper does for a SQL client."""

import time

from emulated_terminal import WAIT_TIMEOUT_SECONDS

from termkb import Engine
from termkb.completion.background_cache import wait_for_loads
from termkb.completion.repl_prompt import ReplPrompt
from termkb.engine.prompt_context import PromptContext


class SqlEngine:
    """An engine at the `prompt` of the client `argv`, whose working directory is `cwd`."""

    def __init__(self, argv, prompt, cwd="/", **options):
        self.engine = Engine.open("sql", **options)
        self._primary_prompt = ReplPrompt(prompt, tuple(map(str, argv)))
        self._cwd = str(cwd)
        self._set_prompt(self._primary_prompt)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._wait_for_schema("")
        self.engine.close()

    def enter_line(self, line, output="", *, has_failed=False, prompt=None):
        """Learn `line`, and show the next prompt, by default the primary one, after `output`."""
        self.engine.learn(line, exit_code=1 if has_failed else None)
        next_prompt = self._primary_prompt._replace(last_output=output, last_line=line)
        self._set_prompt(next_prompt._replace(text=prompt or next_prompt.text))

    def list_lines(self, text):
        """Return the line of each candidate that may be shown after `text`, most probable first."""
        self._wait_for_schema(text)
        min_probability = self.engine.model.selection_parameters.strip_floor
        candidates = self.engine.list_candidates(text, 3)
        return [item.apply(text) for item in candidates if item.probability >= min_probability]

    def list_words(self, text):
        """Return the distinct words that the candidates put after the last space of `text`."""
        start = text.rfind(" ") + 1
        lines = [line for line in self.list_lines(text) if line.startswith(text[:start])]
        words = (line[start:].split(" ")[0].rstrip(";,") for line in lines)
        return list(dict.fromkeys(filter(None, words)))

    def _set_prompt(self, prompt):
        self.engine.set_prompt_context(PromptContext(self._cwd, repl=prompt))

    def _wait_for_schema(self, text):
        while self.engine.at_once(lambda: self.engine.list_candidates(text, 3))[1]:
            wait_for_loads(time.monotonic() + WAIT_TIMEOUT_SECONDS)
