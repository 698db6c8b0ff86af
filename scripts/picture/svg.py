"""Rendering of frames as one animated SVG without scripts, so that GitHub displays it.

The frames are stacked vertically, and a CSS animation scrolls them through the viewport.
"""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import accumulate, groupby

from recorder import COLUMN_COUNT, ROW_COUNT, Frame

#: All lengths are in pixels.
_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 10, 21, 14
_WIDTH = COLUMN_COUNT * _CELL_WIDTH + 2 * _MARGIN
_HEIGHT = (ROW_COUNT + 1) * _CELL_HEIGHT + 2 * _MARGIN
#: By pyte's color names. pyte reports any other color in hexadecimal.
_HEX_BY_COLOR_NAME = {
    "default": "e6edf3",
    "red": "ff7b72",
    "green": "7ee787",
    "brown": "e3b341",
    "cyan": "56d4dd",
}


def render_animation(frames: Sequence[Frame]) -> str:
    """Return an SVG document that shows `frames` in a loop."""
    durations = (frame.duration_seconds for frame in frames)
    *start_times, total_seconds = accumulate(durations, initial=0.0)
    keyframes = "".join(
        f"{start_time / total_seconds:.2%}{{{_format_transform(index)}}}"
        for index, start_time in enumerate(start_times)
    )
    # Shown by viewers that do not animate, and under `prefers-reduced-motion`.
    static_index = next(index for index, frame in enumerate(frames) if frame.caption)
    style = (
        "text{font:16px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace}"
        f"#frames{{{_format_transform(static_index)};"
        f"animation:play {total_seconds}s step-end infinite}}"
        f"@keyframes play{{{keyframes}}}"
        "@media(prefers-reduced-motion){#frames{animation:none}}"
    )
    groups = "\n".join(
        f'<g transform="translate({_MARGIN} {_MARGIN + index * _HEIGHT})">'
        f"{''.join(_render_frame(frame))}</g>"
        for index, frame in enumerate(frames)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}"'
        f' viewBox="0 0 {_WIDTH} {_HEIGHT}">\n<style>{style}</style>\n'
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="8" fill="#161b22"/>\n'
        f'<svg width="{_WIDTH}" height="{_HEIGHT}"><g id="frames">\n{groups}\n</g></svg></svg>\n'
    )


def _format_transform(frame_index: int) -> str:
    """Return the CSS declaration that scrolls frame `frame_index` into the viewport."""
    return f"transform:translateY({-frame_index * _HEIGHT}px)"


def _render_frame(frame: Frame) -> Iterator[str]:
    """Yield the SVG elements for the cursor, the text and the caption of `frame`."""
    cursor_column, cursor_row = frame.cursor
    cursor_position = f'x="{cursor_column * _CELL_WIDTH - 1}" y="{cursor_row * _CELL_HEIGHT}"'
    yield f'<rect {cursor_position} width="2" height="{_CELL_HEIGHT}" fill="#fff"/>'
    for row_index, row in enumerate(frame.cells):
        baseline = row_index * _CELL_HEIGHT + 16
        # Each character gets its own x, since fonts differ in width and may lack the key symbols.
        visible_cells = [(column, cell) for column, cell in enumerate(row) if cell.data.strip()]
        for color, group in groupby(visible_cells, lambda pair: pair[1].fg):
            columns, cells = zip(*group, strict=True)
            x_positions = " ".join(str(column * _CELL_WIDTH) for column in columns)
            text = escape("".join(cell.data for cell in cells))
            fill = _HEX_BY_COLOR_NAME.get(color, color)
            yield f'<text x="{x_positions}" y="{baseline}" fill="#{fill}">{text}</text>'
    if frame.caption:
        position = f'x="{COLUMN_COUNT * _CELL_WIDTH}" y="{ROW_COUNT * _CELL_HEIGHT + 19}"'
        yield f'<text {position} text-anchor="end" fill="#7ee787">{escape(frame.caption)}</text>'
