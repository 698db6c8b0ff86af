"""Reads the man pages of the installed Debian packages that packages.txt names."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from termkb.completion.specs.man_files import read_page_source
from termkb.completion.specs.man_page import ManPage, parse_man_page

PAGE_PATH = re.compile(r"^/usr/share/man/man[18]/([\w.+-]+)\.[18]\.gz$", re.MULTILINE)
PROGRAM_PATH = re.compile(r"^(?:/usr)?/s?bin/(.+)$", re.MULTILINE)


def iter_debian_pages() -> Iterator[tuple[tuple[str, ...], ManPage]]:
    """Yield the page of each program, then those of the subcommands that it lists."""
    packages = Path(__file__).with_name("packages.txt").read_text().split()
    listing = subprocess.run(["dpkg-query", "-L", *packages], stdout=subprocess.PIPE, text=True)
    if listing.returncode:
        raise SystemExit("build_specs: install every package in packages.txt")
    paths = {match[1]: Path(match[0]) for match in PAGE_PATH.finditer(listing.stdout)}
    commands = [(name,) for name in sorted(set(PROGRAM_PATH.findall(listing.stdout)))]
    for command in commands:
        if path := paths.get("-".join(command)):
            page = parse_man_page(read_page_source(path), command)
            commands += [(*command, name) for name in page.subcommands]
            yield command, page
