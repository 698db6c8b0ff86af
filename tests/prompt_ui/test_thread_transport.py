"""Redraw requests from the engine thread."""

import asyncio
import threading
from unittest import mock

from prompt_toolkit.application import Application
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from termkb.prompt_ui.thread_transport import request_redraw


def test_a_redraw_request_invalidates_on_the_thread_of_the_event_loop():
    with create_pipe_input() as pipe_input:
        app = Application(input=pipe_input, output=DummyOutput())
        worker = threading.Thread(target=request_redraw, args=(app,))

        def exit_with_thread():
            app.exit(result=threading.current_thread())

        with mock.patch.object(app, "invalidate", exit_with_thread):
            assert app.run(pre_run=worker.start) is threading.current_thread()
        worker.join()


def test_a_redraw_request_is_ignored_after_the_event_loop_has_closed():
    app = mock.Mock(loop=asyncio.new_event_loop())
    app.loop.close()
    request_redraw(app)
    app.invalidate.assert_not_called()
