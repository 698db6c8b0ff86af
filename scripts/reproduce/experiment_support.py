"""Input and output for the experiments: corpora, trained bundles, tables and plots."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt

from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.reader import Bundle
from termkb.evaluation.input_files import read_evaluation_text
from termkb.training.pos_tagging import Tagger
from termkb.training.recipe import CorpusSource, Recipe
from termkb.training.trainer import train_bundle

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "termkb", "font.size": 9})


class ExperimentContext(NamedTuple):
    """The directories and the sample size factor of one run."""

    data_directory: Path
    bundle_directory: Path
    plot_directory: Path
    sample_scale: float

    def read_corpus(self, relative_path: str) -> list[str]:
        return read_evaluation_text(self.data_directory / relative_path, "prose", None).lines

    def sample_lines(self, lines: Sequence[str], line_count: int) -> list[str]:
        """Return `line_count` times `sample_scale` evenly spaced elements of `lines`."""
        line_count = min(round(line_count * self.sample_scale), len(lines))
        return [lines[index * len(lines) // line_count] for index in range(line_count)]

    def ensure_bundle(
        self, name: str, lines: Iterable[str], tagger: Tagger | None = None, **recipe_options: Any
    ) -> Path:
        """Return the path of the bundle `name`, training it on `lines` unless it is cached."""
        bundle_path = self.bundle_directory / f"{name}.sqlite"
        if not bundle_path.exists():
            corpus_path = self.bundle_directory / f"{name}.txt"
            with corpus_path.open("w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines)
            train_bundle(Recipe([CorpusSource(corpus_path)], **recipe_options), bundle_path, tagger)
            corpus_path.unlink()
        return bundle_path

    def save_plot(
        self,
        name: str,
        axis_labels: tuple[str, str],
        x_values: Sequence[object],
        series: Mapping[str, Sequence[float | None]],
    ) -> None:
        """Write `name`.svg, with one line for each of `series` over evenly spaced `x_values`."""
        figure, axes = plt.subplots(figsize=(4.6, 2.6), layout="constrained")
        for label, y_values in series.items():
            is_constant = len(set(y_values)) == 1
            axes.plot(
                list(map(str, x_values)), y_values, "--" if is_constant else ".-", label=label
            )
        axes.set(xlabel=axis_labels[0], ylabel=axis_labels[1])
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize=8)
        output_path = self.plot_directory / f"{name}.svg"
        figure.savefig(output_path, metadata={"Date": None, "Creator": None})
        plt.close(figure)


@contextmanager
def open_prose_model(bundle_path: Path) -> Iterator[NgramModel]:
    with Bundle.open(bundle_path) as bundle:
        ngrams = bundle.get_model("prose")
        assert ngrams
        yield ngrams


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], decimal_places: int = 2
) -> None:
    """Print a Markdown table. A cell that is None is left empty."""
    print("|", " | ".join(headings), "|")
    print("|---|" + "--:|" * (len(headings) - 1))
    for row in rows:
        cells = (
            f"{value:.{decimal_places}f}" if isinstance(value, float) else str(value or "")
            for value in row
        )
        print("|", " | ".join(cells), "|", flush=True)
    print()
