"""The optional transformer: its suggestions, its input, and its failure handling."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from subprocess import PIPE
from types import SimpleNamespace

import pytest
import toy_model
from emulated_terminal import TERMKB, WAIT_TIMEOUT_SECONDS
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polling import wait_until
from toy_model import find_model_process_ids

from termkb.bundle.reader import Bundle
from termkb.engine.neural import inference_client
from termkb.engine.neural.input_text import build_prose_input, truncate_input
from termkb.engine.neural.repl_proposer import format_transcript
from termkb.engine.prose.blocklist import Blocklist

#: Runs termkb with the timeout of `extend_response_timeout`.
_TERMKB_SCRIPT = f"""
import sys
from termkb.cli import main
from termkb.engine.neural import inference_client
inference_client.RESPONSE_TIMEOUT_SECONDS = {WAIT_TIMEOUT_SECONDS}
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def extend_response_timeout(monkeypatch):
    """Under load, the default timeout could turn the real model off."""
    monkeypatch.setattr(inference_client, "RESPONSE_TIMEOUT_SECONDS", WAIT_TIMEOUT_SECONDS)


@pytest.fixture
def base_session(session):
    return session("prose")


@pytest.fixture
def neural_session(session, toy_model_directory):
    return session("prose", neural=toy_model_directory)


def test_default_model_uses_earlier_sentences_and_reloads_offline(
    session, base_session, monkeypatch, tmp_path
):
    pytest.importorskip("llama_cpp")
    factual_text = "We flew to Lisbon in May. It is the capital of "
    argv = [sys.executable, "-Pc", _TERMKB_SCRIPT, "suggest", "--neural", "--json", factual_text]
    result = subprocess.run(argv, capture_output=True)
    assert json.loads(result.stdout)[0]["text"].startswith("Portugal"), result.stderr
    assert not any("Portugal" in line for line in base_session.get_all_lines(factual_text))

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    default_session = session("prose", neural=True)
    repeated_text = "The drill is this: close the hatch and vent the cabin. Once more: close the ha"
    assert default_session.engine.continuation(repeated_text).startswith("tch and ")
    assert default_session.get_suggested_lines("docs: fix a typo in the READ")[0].endswith("README")
    assert "Thanks for the" in default_session.get_suggested_lines("Thanks for teh")
    assert default_session.engine.notices() == []


@pytest.mark.parametrize("model_type", ["llama", "qwen2", "gpt2"])
def test_each_architecture_proposes_an_out_of_vocabulary_word(
    session, toy_model_directory, tmp_path, model_type
):
    engine = session(
        "prose", neural=toy_model.save_checkpoint(tmp_path / model_type, model_type)
    ).engine
    assert engine.continuation("Meet my ").startswith("zorblax "), engine.notices()


def test_ghost_text_continues_from_any_prefix_of_the_word(neural_session, base_session):
    for prefix in ("z", "zorb", "zorbl"):
        ghost = neural_session.engine.continuation(f"Meet my {prefix}")
        assert (prefix + ghost).startswith("zorblax sings ")
        assert not any(
            "zorblax" in line for line in base_session.get_all_lines(f"Meet my {prefix}")
        )


def test_terms_include_the_transformer_score(neural_session):
    top_suggestion = neural_session.engine.suggest("Meet my z", 1)[0]
    assert top_suggestion.source == "transformer"
    assert dict(top_suggestion.terms)["transformer"] > 0.9


@pytest.mark.parametrize("profile", ["prose", "python"])
def test_blocked_words_and_control_characters_are_never_suggested(
    session, toy_model_directory, profile
):
    neural_session = session(profile, neural=toy_model_directory)
    assert not any("shit" in line for line in neural_session.get_all_lines("Oh holy "))
    assert not any("fucknugget" in line for line in neural_session.get_all_lines("You big "))
    assert all(line.isprintable() for line in neural_session.get_all_lines("Please ring"))


@pytest.mark.parametrize(
    ("text", "is_blocked"),
    [
        ("Shit's ", True),
        ("a shitgibbon", True),
        ("unfuckable", True),
        ("load_shit", True),
        ("holyCrap", True),
        ("assertEqual", False),
        ("analysis_title", False),
        ("cocktails and grapes", False),
    ],
)
def test_compounds_of_blocked_words_are_blocked(text, is_blocked):
    with closing(Bundle.open(None)) as bundle:
        assert Blocklist(bundle.get_model("prose")).contains_blocked_word(text) == is_blocked


def test_input_omits_earlier_lines_with_secrets():
    assert build_prose_input("Hi Ann,\nexport DB_PASSWORD=quixbarnacle77\nand then ").endswith(
        "Hi Ann,\nand then "
    )


def test_ignored_transformer_suggestion_is_not_logged(neural_session, home):
    engine, prefix = neural_session.engine, "Meet my "
    suggested_lines = [suggestion.apply(prefix) for suggestion in engine.suggest(prefix)]
    assert "zorblax" in suggested_lines[0]
    assert engine.learn("Meet my aunt", shown=[(prefix, suggested_lines)])
    engine.close()
    stored_bytes = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert b"aunt" in stored_bytes and b"orblax" not in stored_bytes


def test_typo_corrections_and_user_phrases_are_preserved(neural_session):
    assert neural_session.get_suggested_lines("I will recieve")[0] == "I will receive"
    neural_session.learn_lines(*["Meet my quillfish tonight"] * 5)
    assert "Meet my quillfish" in "".join(neural_session.get_suggested_lines("Meet my ", 5))


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters() | st.sampled_from(" \n'’.amyzorb\ud800"), max_size=12))
def test_arbitrary_text_yields_valid_suggestions(neural_session, text):
    for suggestion in neural_session.engine.suggest(text, 10):
        assert 0 <= suggestion.start <= len(text) and 0 < suggestion.probability <= 1.001
    assert neural_session.engine.notices() == []


def test_long_text_is_truncated_to_its_suffix(neural_session):
    for filler in ("한", "word ", "\U0001f600", "\n"):
        assert neural_session.engine.continuation(filler * 50_000 + " my ").startswith("zorblax")


def test_input_start_is_stable_as_text_is_appended():
    text = " ".join(f"word{index**2}" for index in range(800))
    ends = range(3000, 6000)
    inputs = [truncate_input(text[end - 2000 : end]) for end in ends]
    assert all(300 <= len(model_input) <= 900 for model_input in inputs)
    assert len({end - len(model_input) for end, model_input in zip(ends, inputs, strict=True)}) < 20


@pytest.mark.parametrize(
    ("text", "is_commit"),
    [
        ("cli: accept ", True),
        ("Fixed the ", True),
        ("We call `open` ", True),
        ("Dear Ann: ", False),
        ("Addresses are ", False),
    ],
)
def test_primer_matches_the_kind_of_text(text, is_commit):
    assert build_prose_input(text).endswith(text)
    assert build_prose_input(text).startswith("Commit") == is_commit


def test_at_once_does_not_block_and_later_queries_use_the_cache(neural_session, base_session):
    engine = neural_session.engine
    engine.suggest("Load")
    [server_id] = find_model_process_ids(os.getpid())
    os.kill(server_id, signal.SIGSTOP)
    immediate_suggestions, future = engine.at_once(lambda: engine.suggest("Meet my "))
    assert immediate_suggestions == base_session.engine.suggest("Meet my ")
    assert not future.done()
    os.kill(server_id, signal.SIGCONT)
    future.result()
    assert engine.at_once(lambda: engine.continuation("Meet my z"))[0].startswith("orblax")


@pytest.mark.parametrize(
    ("signal_number", "expected_cause"), [(signal.SIGKILL, "exited"), (signal.SIGSTOP, "timed out")]
)
def test_killed_or_hung_server_produces_one_notice(
    neural_session, base_session, monkeypatch, signal_number, expected_cause
):
    neural_session.engine.suggest("Load")
    monkeypatch.setattr(inference_client, "RESPONSE_TIMEOUT_SECONDS", 0.2)
    [server_id] = find_model_process_ids(os.getpid())
    os.kill(server_id, signal_number)
    for text in ("Meet my ", "Meet my fr"):
        assert neural_session.engine.suggest(text) == base_session.engine.suggest(text)
    [notice] = neural_session.engine.notices()
    assert expected_cause in notice
    assert neural_session.engine.notices() == []
    assert find_model_process_ids(os.getpid()) == []


def corrupt_checkpoint(directory, fault):
    """Damage the checkpoint so that its error message contains `fault`."""
    config = json.loads((directory / "config.json").read_text())
    match fault:
        case "no such directory":
            shutil.rmtree(directory)
        case "no model.safetensors":
            (directory / "model.safetensors").rename(directory / "pytorch_model.bin")
        case "header":
            (directory / "model.safetensors").write_bytes(b"truncated")
        case "model_type is custom":
            config |= {"model_type": "custom\x1b[2J", "auto_map": {"AutoModel": "code.Model"}}
            (directory / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize(
    "fault", ["no such directory", "no model.safetensors", "header", "model_type is custom"]
)
def test_invalid_checkpoint_produces_one_notice(
    session, base_session, toy_model_directory, tmp_path, fault
):
    directory = shutil.copytree(toy_model_directory, tmp_path / "corrupt")
    corrupt_checkpoint(directory, fault)
    engine = session("prose", neural=directory).engine
    for text in ("Meet my ", "Meet my fr"):
        assert engine.suggest(text) == base_session.engine.suggest(text)
    [notice] = engine.notices()
    assert fault in notice and notice.isprintable()


def test_notice_names_the_missing_extra(session, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    engine = session("prose", neural=True).engine
    assert engine.suggest("Thank y")[0].text.startswith("you")
    assert "`neural` extra" in engine.notices()[0]


def test_workers_import_nothing_from_the_working_directory(
    session, toy_model_directory, working_directory, tmp_path
):
    for module in ("numpy", "gguf", "llama_cpp"):
        (working_directory / f"{module}.py").write_text("raise SystemExit(1)")
    assert session(
        "prose", neural=shutil.copytree(toy_model_directory, tmp_path / "new")
    ).engine.continuation("Meet my z")


@pytest.mark.parametrize(
    ("profile", "text", "destructive_word"),
    [("python", "this or ", "rmtree"), ("sql", "SELECT 1; ", "TRUNCATE")],
)
def test_repl_completions_exclude_destructive_words(
    session, toy_model_directory, profile, text, destructive_word
):
    repl_session = session(profile, neural=toy_model_directory)
    assert any(
        line.startswith("call my zorblax") for line in repl_session.get_suggested_lines("call my ")
    )
    assert not any(destructive_word in line for line in repl_session.get_all_lines(text))
    assert repl_session.engine.notices() == []


def test_transcript_omits_failed_lines():
    history_lines = [
        SimpleNamespace(line=line, exit_code=exit_code)
        for line, exit_code in (("a", 0), ("b", 1), ("c", None))
    ]
    assert format_transcript("python", history_lines) == "\n>>> a\n>>> c\n>>> "


def test_config_selects_the_model(toy_model_directory, home):
    home.mkdir()
    (home / "config.toml").write_text(f"neural = '{os.path.relpath(toy_model_directory, home)}'")
    assert b"zorblax" in subprocess.check_output([TERMKB, "suggest", "Meet my "])


def test_shell_profile_starts_no_server_and_close_stops_it(
    session, toy_model_directory, neural_session
):
    session("shell", neural=toy_model_directory).engine.suggest("git ")
    assert find_model_process_ids(os.getpid()) == []
    neural_session.engine.suggest("Load")
    assert find_model_process_ids(os.getpid())
    neural_session.engine.close()
    wait_until(lambda: not find_model_process_ids(os.getpid()))


_PARENT_SCRIPT = """
import sys
from termkb import Engine
engine = Engine.open(neural=sys.argv[1])
engine.suggest("Load")
print(flush=True)
sys.stdin.read()
"""


def test_server_exits_when_its_parent_is_killed(toy_model_directory):
    with subprocess.Popen(
        [sys.executable, "-c", _PARENT_SCRIPT, toy_model_directory], stdin=PIPE, stdout=PIPE
    ) as parent:
        parent.stdout.readline()
        [server_id] = find_model_process_ids(parent.pid)
        parent.kill()
    wait_until(lambda: has_exited(server_id))


def test_unresponsive_hub_produces_one_notice(session, base_session, unresponsive_hub):
    engine = session("prose", neural="some/model").engine
    assert engine.suggest("Meet my ") == base_session.engine.suggest("Meet my ")
    [notice] = engine.notices()
    assert "some/model" in notice and "timed out" in notice


def has_exited(process_id):
    """Return whether `process_id` no longer exists or is a zombie."""
    result = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(process_id)], capture_output=True, text=True
    )
    return result.stdout.strip()[:1] in ("", "Z")
