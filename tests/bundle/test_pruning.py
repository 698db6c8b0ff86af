"""`termkb bundle prune`."""

import json

import pytest

from termkb.bundle.reader import Bundle
from termkb.cli import main


def read_prose_info(path, capsys):
    capsys.readouterr()
    assert main(["bundle", "info", "--json", str(path)]) == 0
    return json.loads(capsys.readouterr().out)["models"][0]


def test_pruned_bundle_fits_size_passes_check_and_keeps_top_predictions(
    small_bundle_path, tmp_path, capsys
):
    output_path, max_size_bytes = (
        tmp_path / "pruned.sqlite",
        int(small_bundle_path.stat().st_size * 0.6),
    )
    assert (
        main(
            [
                "bundle",
                "prune",
                str(small_bundle_path),
                "--size",
                str(max_size_bytes / 1e6),
                "-o",
                str(output_path),
            ]
        )
        == 0
    )
    assert 0.8 * max_size_bytes < output_path.stat().st_size <= max_size_bytes
    assert main(["bundle", "check", str(output_path)]) == 0
    before, after = read_prose_info(small_bundle_path, capsys), read_prose_info(output_path, capsys)
    assert after["words"] == before["words"] and 0 < after["ngrams"] < before["ngrams"]
    with Bundle(small_bundle_path) as original, Bundle(output_path) as pruned:
        original_model, pruned_model = original.get_model("prose"), pruned.get_model("prose")
        for word, _ in original_model.predict_tokens([], "", 5):
            assert (
                pruned_model.predict_tokens([word], "", 1)[0][0]
                == original_model.predict_tokens([word], "", 1)[0][0]
            )
            assert pruned_model.get_prefix_mass([word], "") == pytest.approx(1, abs=1e-4)


def test_unreachable_size_is_rejected_without_output(small_bundle_path, tmp_path, capsys):
    assert (
        main(
            ["bundle", "prune", str(small_bundle_path), "--size", "0.01", "-o", str(tmp_path / "x")]
        )
        == 1
    )
    assert "the vocabulary alone needs" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_input_bundle_is_never_overwritten(bundle_path, small_bundle_path):
    assert main(["bundle", "prune", str(bundle_path), "--size", "0.2", "-o", str(bundle_path)]) == 1
    assert bundle_path.read_bytes() == small_bundle_path.read_bytes()
