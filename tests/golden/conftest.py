from pathlib import Path

import pytest

EXPECTED_DIRECTORY = Path(__file__).with_name("expected")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite tests/golden/expected")


@pytest.fixture
def load_golden(request):
    """A function that returns the golden file `name`. --update-golden first writes `actual`."""

    def load(name, actual):
        path = EXPECTED_DIRECTORY / name
        if request.config.getoption("--update-golden", default=False):
            path.write_text(actual, "utf-8")
        return path.read_text("utf-8")

    return load


@pytest.fixture
def assert_golden(load_golden):
    """A function that asserts that the text `actual` equals the golden file `name`."""

    def compare(name, actual):
        assert actual.split("\n") == load_golden(name, actual).split("\n")

    return compare
