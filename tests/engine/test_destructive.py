"""Destructive commands: their classification, and the rules for suggesting them."""

import pytest

from termkb.engine.command.destructive.classifier import extends_operation, find_operations
from termkb.prompt_ui.completer import TermkbCompleter
from termkb.suggestion import Suggestion

DESTRUCTIVE = {
    "shell": r"""
        mv ../.* .
        \rm x
        sudo -u me /bin/r''m x
        cp a b
        echo x 2>log
        sed -Ei s/a/b/ f
        find . -name x -delete
        find . -exec rm {} +
        ls | xargs rm
        rsync -a --delete a b
        chmod -R 777 .
        docker compose -f x.yml down -v
        docker exec -it web rm -rf /data
        kubectl -n prod delete pod x
        aws s3api delete-bucket --bucket b
        git -C x reset --hard
        git push origin +main
        git checkout -- .
        git checkout src/a.py
        git stash drop
        echo $(git clean -fd)
        bash -c 'cd x && git restore .'
        ssh -p 22 host sudo reboot
        ssh host "psql -c 'drop table t'"
        psql --command="UPDATE t SET a = 1"
        sqlite3 db 'delete from t'
        echo 'drop table t' | mysql
        python3 -c 'import shutil; shutil.rmtree("x")'
    """,
    "sql": r"""
        select 1; UpDaTe t set a = 1;
        /* c */ delete from t
        with gone as (delete from t returning *) select 1
        with a as (select 1) update t set b = 1
        explain analyze delete from t
        insert into t values (1)
        alter table t drop column a
        \! rm x
    """,
    "python": """
        shutil.rmtree(path)
        Path("x").unlink()
        os.system("rm -rf x")
        cursor.execute("delete from t")
    """,
}
NON_DESTRUCTIVE = {
    "shell": """
        echo rm -rf x
        git commit -m "rm x; drop table t"
        git push origin main
        git reset HEAD
        git checkout -b fix.it
        git clean -n
        make >/dev/null 2>&1
        echo x >> log
        sed -n 1p f
        docker run --rm image
        docker compose down
        find . -exec grep x {} +
    """,
    "sql": """
        select 'a; drop table t' -- ; delete from t
        select * from t for update
        select (replace(a, 'b', 'c')) from t where a > 1
    """,
    "python": "names.remove(x)",
}


def list_cases(texts):
    return [(key, line.strip()) for key in texts for line in texts[key].strip().splitlines()]


@pytest.mark.parametrize(("profile", "line"), list_cases(DESTRUCTIVE))
def test_a_destructive_line_is_recognized(profile, line):
    assert extends_operation("", line, profile)
    for length in range(len(line)):
        for operation in find_operations(line[:length], profile):
            assert operation.verb_start < operation.verb_end <= operation.end <= length


@pytest.mark.parametrize("profile", DESTRUCTIVE)
def test_nothing_destructive_is_suggested_before_its_verb(session, profile):
    user = session(profile)
    for _, line in list_cases({profile: DESTRUCTIVE[profile]}):
        user.learn_lines(*[line] * 4)
        for text in ("", line[0]):
            assert not [
                result
                for result in user.get_all_lines(text)
                if extends_operation(text, result, profile)
            ]


@pytest.mark.parametrize(("profile", "line"), list_cases(NON_DESTRUCTIVE))
def test_a_non_destructive_line_has_no_operation(profile, line):
    assert not find_operations(line, profile)


def test_a_suggestion_is_truncated_before_its_destructive_part(remote_shell):
    remote_shell.learn_lines(*["rm -r a && rm -r b", "git push origin main --force"] * 4)
    assert max(remote_shell.get_all_lines("rm "), key=len).rstrip() == "rm -r a &&"
    assert "git push origin main" in remote_shell.get_suggested_lines("git p", 20)


@pytest.mark.parametrize("text", ["git reset ", "git reset --", "git push ", "rm ", "git clean "])
def test_no_destructive_option_is_suggested_without_history(shell, text):
    assert not [
        line
        for line in shell.get_all_lines(text)
        if "--hard" in line or "-f" in line or "-r" in line
    ]


def test_a_target_comes_from_the_same_command_the_disk_or_a_typed_prefix(shell, working_directory):
    (working_directory / "notes.txt").touch()
    (working_directory / "build" / "tmp").mkdir(parents=True)
    shell.learn_lines(*["docker logs nozzle", f"rm -r {working_directory}/build/tmp"] * 3)
    assert "rm notes.txt" in shell.get_suggested_lines("rm no")
    assert "docker rm nozzle" not in shell.get_all_lines("docker rm ")
    assert "docker rm nozzle" in shell.get_all_lines("docker rm no")
    parents = {
        f"rm -r {parent}{end}"
        for parent in (working_directory / "build/tmp").parents
        for end in ("", "/")
    }
    assert parents.isdisjoint(shell.get_suggested_lines("rm ", 20))


def test_a_correction_is_never_destructive(shell):
    shell.learn_lines(*["git status"] * 3)
    shell.learn_lines("git reset --hrad", exit_code=129)
    for text in ("", "git reset ", "git reset --hrad", "gti reset --hard"):
        assert "git reset --hard" not in shell.get_all_lines(text)


def test_a_keypad_word_is_not_completed_to_a_destructive_option(shell):
    before, words = "git reset --", [Suggestion(12, "hard ", source="bundle")]
    assert "hard" not in [word.text.strip() for word in shell.engine.keypad(before, "42", 20)]
    assert not shell.engine.model.filter_unsafe_keypad(before, "4", words)
    assert shell.engine.model.filter_unsafe_keypad(before, "4273", words)


@pytest.mark.parametrize(
    "line", ["update users set a = 1, b = 2 where id = 99;", "delete from users where id = 99;"]
)
def test_no_suggestion_ends_runnable_before_the_where_clause(session, line):
    user = session("sql")
    user.learn_lines(*[line, "select a from users;"] * 3)
    runnable_ends = ("from users", "= 1", "= 2")
    for length in range(6, line.index("where")):
        text = line[:length]
        first_word_line = TermkbCompleter(user.engine).offers(text).get_accepted_line("word")
        lines = [*user.get_all_lines(text), first_word_line]
        added = [result for result in lines if result.strip() != text.strip()]
        assert not [result for result in added if result.rstrip("; ").endswith(runnable_ends)], text
    assert line in user.get_all_lines(line[:7])


def test_a_statement_from_an_earlier_line_is_classified(session):
    user = session("sql")
    user.learn_lines(*["select * from users;"] * 3)
    assert not [line for line in user.get_all_lines("delete\nfrom ") if "users" in line]
