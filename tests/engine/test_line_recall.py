"""A recent line is the ghost text once the typed text matches no other."""

import pytest

LINES_BY_PROFILE = {
    "shell": [
        "curl -X POST localhost:8080/api/webhooks/retry",
        "git log --oneline --graph",
        "docker logs --tail 50 web",
        "echo deploy webhooks now",
        "echo hello world",
    ],
    "python": [
        "total = sum(x * x for x in range(10))",
        "print(total / 3)",
        "data = {'a': 1, 'b': 2}",
    ],
    "sql": [
        "select name, email from users where id = 7;",
        "select count(*) from orders group by name;",
    ],
}


@pytest.mark.parametrize("profile", LINES_BY_PROFILE)
def test_every_unique_prefix_recalls_its_line(session, profile):
    user, history = session(profile, local=False), []
    for new_line in LINES_BY_PROFILE[profile]:
        user.learn_lines(new_line)
        history.append(new_line)
        for line in history:
            for text in (line[:length] for length in range(1, len(line))):
                if sum(other.startswith(text) for other in history) == 1:
                    assert (text + user.engine.continuation(text)).rstrip() == line


def test_a_new_line_is_recalled_in_a_long_history(remote_shell):
    remote_shell.learn_lines(*["docker logs --tail 200 database", "docker ps", "ls -l"] * 30)
    remote_shell.learn_lines("docker logs --tail 50 web")
    assert remote_shell.engine.continuation("docker logs --tail 5").rstrip() == "0 web"


def test_the_words_that_all_matching_lines_share_are_recalled(remote_shell):
    remote_shell.learn_lines("docker logs --tail 50 web", "docker logs --tail 50 database")
    assert remote_shell.engine.continuation("docker logs -").startswith("-tail 50 ")


def test_a_failed_shell_command_is_recalled(remote_shell):
    remote_shell.learn_lines("pytest -x -k slow_path", exit_code=1)
    assert remote_shell.engine.continuation("pytest -x -").rstrip() == "k slow_path"


def test_a_line_is_recalled_up_to_a_deleted_file(shell, working_directory):
    path = working_directory / "quarry.txt"
    path.touch()
    shell.learn_lines("grep -c TODO quarry.txt", cwd=working_directory, exit_code=0)
    assert shell.engine.continuation("grep -c T").rstrip() == "ODO quarry.txt"
    path.unlink()
    shell.learn_lines("ls", cwd=working_directory, exit_code=0)
    assert shell.engine.continuation("grep -c T").rstrip() == "ODO"


def test_a_destructive_line_is_not_recalled_before_its_verb(remote_shell):
    remote_shell.learn_lines("rm -rf quarry")
    assert "quarry" not in remote_shell.engine.continuation("r")


def test_a_forgotten_line_is_not_recalled(remote_shell):
    remote_shell.learn_lines("echo quarry 12")
    assert "quarry" in remote_shell.engine.continuation("ec")
    remote_shell.engine.forget("quarry")
    assert "quarry" not in remote_shell.engine.continuation("ec")


def test_a_retyped_line_is_recalled_only_after_the_changed_token(remote_shell):
    remote_shell.learn_lines("git comit -a", "git commit -a", "cat a.txt -n", "cat b.txt -n")
    assert not remote_shell.engine.continuation("git comi").startswith("t")
    assert remote_shell.engine.continuation("cat a").rstrip() == ".txt -n"
