"""The entry point of `python -m termkb`."""

import sys

from termkb.cli import main

sys.exit(main())
