"""The `--neural` and `--neural-model` options, which several commands share."""

import argparse
import sys

from termkb.errors import TermkbError
lazy from termkb.engine.neural.model_cache import (
    format_disabled_notice,
    prepare_model,
    resolve_model_name,
)


def add_neural_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--neural", action="store_true", help="add a transformer (prose, Python, SQL)"
    )
    parser.add_argument("--neural-model", metavar="MODEL", help="directory or Hugging Face name")


def resolve_neural_model(options: argparse.Namespace, configured_model: bool | str) -> bool | str:
    """Return the model to use, or False for none.

    A model requested in `options` is downloaded now, while a progress bar can be shown.
    `configured_model` alone never delays start-up: the engine downloads it at its first use.
    """
    if not (options.neural or options.neural_model):
        return configured_model
    model_spec = options.neural_model or configured_model or True
    try:
        prepare_model(model_spec)
    except (TermkbError, OSError) as error:
        print(f"termkb: {format_disabled_notice(error)}", file=sys.stderr)
    except KeyboardInterrupt:  # the newlines move the cursor below the progress bars
        print(f"\n\n\ntermkb: {format_disabled_notice('skipped')}", file=sys.stderr)
    else:
        return resolve_model_name(model_spec)
    return False
