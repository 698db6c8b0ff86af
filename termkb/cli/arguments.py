"""The argument parser and option types that the commands share."""

import argparse
import math
from contextlib import suppress
from typing import NoReturn


class CommandParser(argparse.ArgumentParser):
    """Reports a usage error in one line, as the full usage text does not fit a phone's screen."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def parse_weight_override(argument: str) -> tuple[str, float]:
    """Return the weight name and the finite value in `argument`, which is NAME=NUMBER."""
    name, _, number_text = argument.partition("=")
    with suppress(ValueError):
        if math.isfinite(value := float(number_text)):
            return name, value
    raise argparse.ArgumentTypeError(f"{argument!r} is not NAME=NUMBER")
