"""A chat in prompt_toolkit: a prompt above a toolbar or, with the argument `frame`, in a frame."""

import sys

from prompt_toolkit import PromptSession

if sys.argv[1:] == ["frame"]:
    session = PromptSession("> ", show_frame=True)
else:
    session = PromptSession("You: ", bottom_toolbar="a toolbar")
while (line := session.prompt()) != "bye":
    print(f"sent {len(line)}")
