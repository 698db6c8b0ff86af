import shutil

import pytest
from bundle_builder import generate_sentences, join_sentences, train_from_text


def tag_by_initial(words):
    return [(word, "NN" if word < "k" else "VB") for word in words]


@pytest.fixture(scope="session")
def small_bundle_path(tmp_path_factory):
    """A tagged bundle that is shared by all tests, and must not be modified."""
    text = join_sentences(generate_sentences(3000)) + "see you later\nask Zork\n" * 5
    return train_from_text(tmp_path_factory.mktemp("small"), text, tag_by_initial)


@pytest.fixture
def bundle_path(small_bundle_path, tmp_path):
    """A copy of the small bundle, which the test may modify."""
    return shutil.copy(small_bundle_path, tmp_path / "copy.sqlite")
