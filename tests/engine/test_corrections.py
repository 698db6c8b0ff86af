"""Typo correction on a command line."""

import pytest

from termkb.keystrokes import Key


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("gti status", "git status"),
        ("git comit", "git commit"),
        ("cd..", "cd .."),
        ("git commit --amned", "git commit --amend"),
        ("ocker ps", "docker ps"),
    ],
)
@pytest.mark.parametrize("is_in_history", [False, True])
def test_a_typo_is_corrected(remote_shell, typed, expected, is_in_history):
    if is_in_history:
        remote_shell.learn_lines(expected, "ls", "make")
    assert expected in remote_shell.get_suggested_lines(typed)


@pytest.mark.parametrize("text", ["echo 2nd", "rm -rf", "git show 3fa9c1e", "git show 3fa9cbe "])
def test_numbers_hashes_and_short_options_are_not_corrected(remote_shell, text):
    remote_shell.learn_lines("echo and", "rm -rv x", "git show 3fa9c1f", "git show 3fa9cbf")
    assert not [
        suggestion
        for suggestion in remote_shell.engine.suggest(text, 10)
        if suggestion.corrects(text)
    ]


def test_an_existing_file_name_is_not_corrected(shell, working_directory):
    (working_directory / "journal").touch()
    shell.learn_lines("cat journal", "cat journal")
    assert "cat journal" in shell.get_suggested_lines("cat journak ")
    (working_directory / "journak").touch()
    shell.learn_lines("ls")
    assert "cat journal" not in shell.get_all_lines("cat journak ")


def test_only_a_line_whose_command_was_found_is_suggested_again(remote_shell):
    remote_shell.learn_lines("gti status", exit_code=127)
    remote_shell.learn_lines("grep x f", exit_code=1)
    assert "gti status" not in remote_shell.get_all_lines("g") + remote_shell.get_all_lines("gti s")
    assert "grep x f" in remote_shell.get_all_lines("g")


@pytest.mark.parametrize(
    ("failed_line", "exit_code", "correction"),
    [
        ("gti status", 127, "git status"),
        ("git comit -a", 1, "git commit -a"),
        ("claer", 127, "clear"),
    ],
)
def test_a_failed_line_is_followed_by_its_correction(shell, failed_line, exit_code, correction):
    shell.learn_lines("clear", "ls -l", "make test", "ls -l")
    shell.learn_lines(failed_line, exit_code=exit_code)
    assert shell.engine.continuation("") == correction


def test_no_correction_makes_a_line_destructive(remote_shell):
    remote_shell.learn_lines(*["rm -rf build", "git push --force"] * 3)
    assert "rm -rf build" not in remote_shell.get_all_lines("mr -rf build")
    assert "git push --force" not in remote_shell.get_all_lines("git puhs --force")
    remote_shell.learn_lines("mr -rf build", exit_code=127)
    assert not [line for line in remote_shell.get_all_lines("") if line.startswith("rm")]


def test_a_recorded_typo_raises_the_probability_of_its_correction(session):
    def measure_correction_probability(profile, keys):
        user = session(profile)
        user.learn_lines("deploy", *["stop"] * 3)
        for _ in range(10):
            user.learn_lines("stop", keys=keys)
        suggestions = user.engine.model.generate_candidates("dezloy")
        return max(
            (
                suggestion.probability
                for suggestion in suggestions
                if suggestion.text.startswith("deploy")
            ),
            default=0,
        )

    typo_keys = [Key(0, "type", letter) for letter in "stoz"]
    typo_keys += [Key(0, "erase", erased="z"), Key(0, "type", "p")]
    baseline = measure_correction_probability("without_typos", [])
    assert measure_correction_probability("with_typos", typo_keys) > baseline
