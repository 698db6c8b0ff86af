"""A ctypes binding to Presage with its stock model (Debian: presage and libpresage-data)."""

import ctypes
import ctypes.util
from pathlib import Path

from environments import Environment

PRESAGE_LIBRARY = ctypes.util.find_library("presage")
#: Presage's defaults, except for three suggestions and no learning, to match the termkb queries.
_CONFIG_XML = """<Presage>
<PredictorRegistry><PREDICTORS>DefaultSmoothedNgramPredictor</PREDICTORS></PredictorRegistry>
<ContextTracker><ONLINE_LEARNING>no</ONLINE_LEARNING></ContextTracker>
<Selector><SUGGESTIONS>3</SUGGESTIONS></Selector>
</Presage>"""


def write_presage_config(environment: Environment) -> Path:
    return environment.write_file("presage.xml", _CONFIG_XML)


class Presage:
    """A Presage predictor, which reads the text around the cursor through two callbacks."""

    def __init__(self, environment: Environment) -> None:
        self._library = ctypes.CDLL(PRESAGE_LIBRARY)
        self._handle = ctypes.c_void_p()
        self._text_before = ctypes.create_string_buffer(1)
        self._text_after = ctypes.create_string_buffer(1)
        # The callbacks are attributes so that they are not garbage-collected.
        callback_type = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
        self._get_text_before = callback_type(lambda _: ctypes.addressof(self._text_before))
        self._get_text_after = callback_type(lambda _: ctypes.addressof(self._text_after))
        status = self._library.presage_new_with_config(
            self._get_text_before,
            None,
            self._get_text_after,
            None,
            bytes(write_presage_config(environment)),
            ctypes.byref(self._handle),
        )
        if status:
            raise SystemExit(f"presage_new_with_config failed with status {status}")

    def predict_words(self, text: str) -> None:
        """Run a prediction for `text`, and discard the result."""
        self._text_before = ctypes.create_string_buffer(text.encode())
        words = ctypes.POINTER(ctypes.c_char_p)()
        if not self._library.presage_predict(self._handle, ctypes.byref(words)):
            self._library.presage_free_string_array(words)
