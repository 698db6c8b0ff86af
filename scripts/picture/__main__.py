"""Record a real `termkb bash` at 40 columns, and write the README's animated SVG."""

import argparse
import tempfile
from pathlib import Path

from recorder import record_demo
from svg import render_animation


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/picture", description=__doc__)
    default_path = Path(__file__).parents[2] / "docs" / "picture.svg"
    parser.add_argument("output", nargs="?", type=Path, default=default_path)
    output_path = parser.parse_args().output
    with tempfile.TemporaryDirectory() as home:
        output_path.write_text(render_animation(record_demo(Path(home))), "utf-8")


main()
