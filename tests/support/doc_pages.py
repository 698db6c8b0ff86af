"""Parses the documentation's Markdown pages as GitHub does."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

REPOSITORY_ROOT = Path(__file__).parents[2]
DOC_PAGES = [
    REPOSITORY_ROOT / "README.md",
    *sorted(REPOSITORY_ROOT.glob("docs/*.md")),
    REPOSITORY_ROOT / "model" / "README.md",
]


class CodeBlock(NamedTuple):
    """A fenced or indented code block, which starts at the 1-based `line` of `page`."""

    page: Path
    line: int
    language: str
    text: str


def get_page_name(page):
    return str(page.relative_to(REPOSITORY_ROOT))


def collect_code_blocks():
    return [
        CodeBlock(page, token.map[0] + 1, token.info, token.content)
        for page in DOC_PAGES
        for token in _parse_page(page)
        if token.type in ("fence", "code_block")
    ]


def parametrize_code_blocks(*languages):
    """Return a decorator that runs a test with each `block` in one of `languages`."""
    blocks = [block for block in collect_code_blocks() if block.language in languages]
    assert blocks
    test_ids = [f"{get_page_name(block.page)}:{block.line}" for block in blocks]
    return pytest.mark.parametrize("block", blocks, ids=test_ids)


parametrize_pages = pytest.mark.parametrize("page", DOC_PAGES, ids=get_page_name)


def extract_code_spans(page):
    return [token.content for token in _list_inline_tokens(page) if token.type == "code_inline"]


def extract_link_targets(page):
    """Return the targets of the links and images in `page`."""
    targets = (token.attrGet("href") or token.attrGet("src") for token in _list_inline_tokens(page))
    return list(filter(None, targets))


def extract_anchors(page):
    """Return the URL fragments that GitHub generates for the headings of `page`."""
    headings = (
        next_token.content
        for token, next_token in pairwise(_parse_page(page))
        if token.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@cache
def _parse_page(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def _list_inline_tokens(page):
    return [child for token in _parse_page(page) for child in token.children or ()]
