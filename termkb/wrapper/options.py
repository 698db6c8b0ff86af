"""The options of one wrapped run."""

from typing import NamedTuple

from termkb.config.settings import Config


class WrapperOptions(NamedTuple):
    #: With the command line's overrides applied.
    config: Config
    #: If set, it overrides profile detection at every prompt.
    profile: str | None
    #: The path of a bundle to use instead of the default one.
    bundle: str | None
    learn: bool
