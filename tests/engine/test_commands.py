"""Predictions from the history and the bundle."""

import gc
import itertools
import random
import re
import weakref

import pytest

from termkb import Engine, TermkbError
from termkb.bundle.ngram_model import NgramModel
from termkb.engine.prompt_context import PromptContext
from termkb.evaluation.simulated_user import get_displayed_lines, simulate_typing
from termkb.frontend.history_queries import find_source_line

WORKFLOW_LINES = ["make test", "git add --all", "git status --short", "tail -f server.log"]


def test_a_line_is_suggested_in_the_next_session(session):
    first = session()
    first.learn_lines("rsync -av photos/ backup:/srv/photos")
    first.engine.close()
    assert session().engine.continuation("rsy") == "nc -av photos/ backup:/srv/photos"


def test_the_next_command_is_predicted_on_an_empty_line(shell, working_directory):
    (working_directory / "Makefile").write_text("test:\n")
    (working_directory / "server.log").touch()
    shell.learn_lines(*WORKFLOW_LINES * 4)
    for line in WORKFLOW_LINES:
        assert shell.engine.continuation("") == line
        shell.learn_lines(line)


def test_a_token_is_predicted_from_a_partial_context_match(shell):
    shell.learn_lines("scp -r one zebra", "ls", "scp -r two zebra", "cat zulu", "cat zulu", "ls")
    assert shell.get_suggested_lines("scp -r three z")[0] == "scp -r three zebra"


@pytest.mark.parametrize(
    "last_line",
    [
        "mkdir -p quarry",
        "git clone https://example.org/team/quarry.git",
        "git clone git@example.org:quarry.git",
    ],
)
def test_cd_into_a_new_directory_is_predicted_without_an_example(
    shell, working_directory, last_line
):
    (working_directory / "quarry").mkdir()
    shell.learn_lines(*WORKFLOW_LINES, last_line)
    assert "cd quarry" in shell.get_suggested_lines("")
    assert "cd quarry" in shell.get_suggested_lines("cd ")


def test_an_argument_is_substituted_by_analogy(shell):
    shell.learn_lines("vim alpha.c", "gcc alpha.c -o alpha", "ls", "vim beta.c")
    assert "gcc beta.c -o beta" in shell.get_suggested_lines("gc")


@pytest.mark.parametrize(
    ("profile", "text", "expected"),
    [
        ("shell", "git sta", "git status"),
        ("shell", "sudo apt ins", "sudo apt install"),
        ("python", "import nu", "import numpy"),
        ("sql", "SEL", "SELECT"),
        ("sql", "sel", "select"),
        ("sql", "select * from t order ", "select * from t order by"),
        ("sql", "SELECT * FROM t ORDER ", "SELECT * FROM t ORDER BY"),
    ],
)
def test_the_bundle_predicts_with_an_empty_history(session, profile, text, expected):
    assert any(line.startswith(expected) for line in session(profile).get_suggested_lines(text))


@pytest.mark.parametrize("text", ["", "cp ", "cat p", "tar -xf ", "ssh ", "git clone ", "cd "])
def test_no_placeholder_is_suggested(shell, text):
    assert not [line for line in shell.get_all_lines(text) if re.search("{{|<.*>|path/to", line)]


@pytest.mark.parametrize("text", ["vi", "ca"])
def test_ghost_text_does_not_end_in_the_root_directory(shell, text):
    shell.engine.set_prompt_context(PromptContext())
    assert not shell.engine.continuation(text).endswith(" /")


def test_histories_are_isolated_by_profile(session):
    session("gdb").learn_lines("break quarry_main")
    assert "break quarry_main" in session("gdb").get_suggested_lines("br")
    assert "break quarry_main" not in session("shell").get_all_lines("br")


def test_a_line_from_a_concurrent_session_is_suggested(session):
    reader, writer = session(), session()
    assert "quarry --dig" not in reader.get_all_lines("qua")
    writer.learn_lines("quarry --dig")
    assert "quarry --dig" in reader.get_suggested_lines("qua")


def test_the_oldest_line_of_a_long_history_is_found(session):
    writer = session()
    writer.learn_lines("quarry --dig deep", *(f"echo {number % 50}" for number in range(3100)))
    assert "quarry --dig deep" in writer.get_suggested_lines("quarry")
    writer.engine.close()
    assert session().engine.continuation("quar") == "ry --dig deep"


def test_an_older_line_outranks_a_token_from_unrelated_recent_lines(session):
    writer = session()
    hosts = map("".join, itertools.product("abcdefghijklmn", repeat=3))
    writer.learn_lines("ssh zzq0-granite", *(f"ssh {host}0-{host[::-1]}" for host in hosts))
    writer.engine.close()
    assert session().engine.continuation("ssh zzq0").startswith("-granite")


def test_no_fragment_of_a_multiline_entry_is_suggested(shell):
    shell.learn_lines(*["for quarry in 1 2; do\n  echo $quarry\ndone"] * 3)
    lines = shell.get_all_lines("") + shell.get_all_lines("for q")
    assert all(line.isprintable() and line != "done" for line in lines)


def test_ignoring_a_suggestion_lowers_its_probability_but_not_to_zero(session):
    def measure_probability_ratio(profile, impressions):
        user = session(profile)
        user.learn_lines("deploy quarry", "deploy quince")
        for _ in range(40):
            user.learn_lines("deploy x", shown=impressions)
        probabilities = {
            suggestion.text.strip(): suggestion.probability
            for suggestion in user.engine.suggest("deploy qu")
        }
        return probabilities["quarry"] / probabilities["quince"]

    ratio_if_ignored = measure_probability_ratio("ignored", [("deploy ", ["deploy quarry"])])
    assert 0 < ratio_if_ignored < measure_probability_ratio("unseen", [])


def test_the_prose_model_completes_commit_messages_and_comments(session):
    assert 'git commit -m "Fix a problem' in session().get_suggested_lines(
        'git commit -m "Fix a prob'
    )
    assert "x = 1  # this is necessary" in session("python").get_suggested_lines(
        "x = 1  # this is nece"
    )


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("rm", "rm -rf build"),
        ("git push", "git push --force"),
        ("sudo dd", "sudo dd if=a of=b"),
        ("make && rm", "make && rm out"),
        ("DROP", "DROP TABLE t;"),
    ],
)
def test_a_destructive_line_is_suggested_only_after_its_verb(remote_shell, typed, line):
    remote_shell.learn_lines(*["ls -l", line] * 6, "ls -l")
    for length in range(len(typed)):
        assert line not in remote_shell.get_all_lines(typed[:length])
    assert line in remote_shell.get_all_lines(typed)


def test_a_zero_weight_disables_a_method(session):
    weights = {"rank.bundle": 0, "rank.english": 0, "rank.specs": 0}
    assert session(local=False).get_suggested_lines("git chec")
    assert session(local=False, weights=weights).get_suggested_lines("git chec") == []
    with pytest.raises(TermkbError, match=r"rank\.nonsense"):
        session(weights={"rank.nonsense": 0}).get_suggested_lines("")


def test_queries_store_nothing_and_are_independent_of_earlier_queries(home):
    with Engine.open("shell", local=False) as engine:
        first = engine.suggest("git ch")
        engine.continuation("zq9word")
        engine.suggest("git c")
        assert engine.suggest("git ch") == first
    assert not [path for path in home.rglob("*") if path.is_file() and b"zq9" in path.read_bytes()]


def test_every_suggestion_saves_a_keystroke_and_is_printable(shell):
    generator = random.Random(1)
    fragments = ["git", "ls", "日本", *" " * 2, *"-é/\"'\\9#_\t~"]
    for _ in range(150):
        line = "".join(generator.choices(fragments, k=generator.randint(1, 9)))
        for before, _ in simulate_typing(
            line, lambda text: get_displayed_lines(shell.engine, text)
        ):
            for suggestion in shell.engine.suggest(before):
                assert suggestion.text.isprintable()
                assert (
                    suggestion.corrects(before) or len(suggestion.apply(before)) >= len(before) + 2
                )
        shell.learn_lines(line)


def test_the_forget_key_finds_a_word_that_was_learned_after_another_command(remote_shell):
    remote_shell.learn_lines("vim quarry.txt", "ls -l")
    assert "cat quarry.txt" in remote_shell.get_suggested_lines("cat qua")
    assert find_source_line(remote_shell.engine, "cat quarry.txt") == "vim quarry.txt"


def test_the_forget_key_finds_a_line_of_any_age(shell, monkeypatch):
    monkeypatch.setattr(
        "termkb.frontend.history_queries._MAX_SEARCHED_LINE_COUNT", len(WORKFLOW_LINES)
    )
    shell.learn_lines("vim quarry.txt", *WORKFLOW_LINES * 2)
    assert find_source_line(shell.engine, "vim quarry") == "vim quarry.txt"


def test_the_prose_model_is_released_outside_a_message_and_reloaded(shell):
    def count_large_models():
        gc.collect()
        return sum(
            type(instance) is NgramModel and len(instance.vocabulary) > 50_000
            for instance in gc.get_objects()
        )

    message = 'git commit -m "Fix the docum'
    shell.get_suggested_lines("cat docum")
    baseline_count = count_large_models()
    expected_lines = shell.get_suggested_lines(message)
    shell.engine.shed()
    assert count_large_models() == baseline_count + 1
    shell.get_suggested_lines("git comm")
    shell.engine.shed()
    assert count_large_models() == baseline_count
    assert shell.get_suggested_lines(message) == expected_lines


def test_shed_loads_no_model(shell):
    shell.engine.shed()
    assert "model" not in vars(shell.engine)


def test_an_assignment_is_not_suggested_inside_brackets(session):
    python = session("python")
    python.learn_lines("import math", "prices = [1.25, 2.5]")
    assert python.engine.continuation("tally(pr").rstrip() == "ices"
    assert python.engine.continuation("pric").startswith("es =")


def test_a_column_type_is_not_suggested_in_a_query(session):
    sql = session("sql")
    sql.learn_lines("create table entries (day text, payee text, cents integer);")
    assert sql.engine.continuation("select pay").rstrip() == "ee"
    assert not any("text" in line for line in sql.get_all_lines("insert into en"))
    assert any("payee text" in line for line in sql.get_all_lines("create table old (pay"))


def test_a_suggestion_has_no_unmatched_closing_bracket(session):
    sql = session("sql")
    sql.learn_lines("insert into plants (species, watered_on) values ('fern', now());")
    lines = sql.get_all_lines("select * from plants where wat")
    assert "select * from plants where watered_on" in lines
    assert not any(")" in line for line in lines)
    assert "select max(watered_on)" in sql.get_all_lines("select max(wat")


def test_a_commit_message_starts_with_a_quote_and_a_verb(shell, working_directory):
    (working_directory / "quarry.txt").touch()
    assert 'git commit -m "Fix' in shell.get_suggested_lines("git commit -m ")
    assert "git commit -m quarry.txt" not in shell.get_all_lines("git commit -m ")
    assert shell.get_suggested_lines("git commit -am 'U")[0] == "git commit -am 'Update"
    assert not [line for line in shell.get_all_lines("python -m ") if '"' in line]


def test_a_command_is_not_suggested_as_its_own_argument(shell):
    assert "python3 python" not in [
        *shell.get_suggested_lines("python3 "),
        *shell.get_all_lines("python3 ")[-1:],
    ]


@pytest.mark.parametrize("text", ['git commit -m "Fix it"', "echo $(quarry)", "cd quarry;"])
def test_no_word_is_appended_to_a_closing_delimiter(shell, text):
    shell.learn_lines('git commit -m "Add granite"', "cat granite")
    assert not [line for line in shell.get_suggested_lines(text) if line[len(text)].isalnum()]


def test_a_recent_token_is_not_suggested_in_an_implausible_context(shell):
    shell.learn_lines("vim quarry", "tool --granite pebble")
    assert "less quarry" in shell.get_all_lines("less ")
    assert "less quarry quarry" not in shell.get_suggested_lines("less quarry ")
    assert "less notes.--granite" not in shell.get_suggested_lines("less notes.")
    assert "tool --no--granite" not in shell.get_suggested_lines("tool --no-")
    assert not {"ls *pebble", "ls *quarry", "ls *tool"} & {*shell.get_suggested_lines("ls *")}


def test_an_argument_is_not_suggested_as_a_command(shell):
    shell.learn_lines("mkdir quarry", "cd quarry", "vim cart.py")
    assert "quarry" not in shell.get_suggested_lines("")
    assert not shell.engine.continuation("ca").startswith("rt")


@pytest.mark.parametrize("text", ["rm", "rm ", "rm -r ", "rm -rf "])
def test_the_bundle_suggests_no_operand_for_rm(shell, text):
    arguments = [word for line in shell.get_all_lines(text) for word in line.split()[1:]]
    assert all(word.startswith("-") for word in arguments)


def test_a_singular_is_not_corrected_to_its_plural(session):
    python = session("python")
    python.learn_lines("prices = [3, 4]", "sum(prices)")
    assert all(
        line.startswith("for price in") for line in python.get_suggested_lines("for price in")
    )


def test_prompt_state_is_freed_without_the_garbage_collector(shell, working_directory):
    (working_directory / "quarry.txt").touch()
    shell.learn_lines("cat quarry.txt", "git status", cwd=working_directory)
    shell.get_suggested_lines("gti st")
    prompt = shell.engine.model.prepare_prompt()[0]
    references = list(map(weakref.ref, (prompt, prompt.knn_scorer, prompt.history.neighbor_index)))
    del prompt
    gc.disable()
    try:
        shell.engine.forget("status")
        shell.get_suggested_lines("ca")
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()


def test_the_end_of_a_very_long_line_is_completed_and_corrected(shell):
    shell.learn_lines("cat granite.txt", "cat granite.txt")
    line = "echo" + " pebble" * 1500
    assert f"{line} granite.txt" in shell.get_suggested_lines(f"{line} gran")
    assert f"{line}; cat granite" in shell.get_suggested_lines(f"{line}; cat garnite")


def test_a_remote_shell_prefers_the_lines_of_the_directory_that_it_has_entered(remote_shell):
    for _ in range(4):
        remote_shell.learn_lines("cd ~/api", "date", "uptime", "id", "./run --flask")
        remote_shell.learn_lines("cd ../web", "date", "uptime", "id", "./run --vite")
    remote_shell.learn_lines("cd /srv/api", "date", "uptime", "id")
    assert remote_shell.get_suggested_lines("./run --")[0] == "./run --flask"
    remote_shell.learn_lines("cd -", "date", "uptime", "id")
    assert remote_shell.get_suggested_lines("./run --")[0] == "./run --vite"


@pytest.mark.parametrize(
    ("profile", "text"),
    [
        ("shell", "docker logs --tail 200"),
        ("shell", "echo 19"),
        ("shell", "echo 192.168."),
        ("python", "count = 10"),
        ("sql", "select * from users limit 1"),
    ],
)
def test_the_bundle_adds_no_digit_to_a_number(session, profile, text):
    candidates = session(profile, local=False).engine.list_candidates(text, 20)
    additions = "".join(candidate.apply(text)[len(text) :] for candidate in candidates)
    assert not any(map(str.isdigit, additions))


def test_a_number_is_completed_from_the_history(remote_shell):
    remote_shell.learn_lines("docker logs --tail 2500 web")
    assert "podman logs --tail 2500" in " ".join(remote_shell.get_all_lines("podman logs --tail 2"))


def test_an_option_is_not_suggested_inside_a_message(remote_shell):
    remote_shell.learn_lines("git add -A")
    lines = remote_shell.get_all_lines('git commit -m "Retry the payment wehbook ')
    assert not [line for line in lines if "wehbook -A" in line]


def test_the_bundle_adds_no_unmatched_bracket(session):
    assert ")" not in "".join(session("sql").get_all_lines("select * from users limit 20"))
