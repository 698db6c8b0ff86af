"""History search: matching, ranking, and the signatures that select the candidates."""

import random
import sqlite3
from contextlib import closing

import pytest
from data_directory import extract_lines, find_files_containing, record_lines, write_log
from rapidfuzz.distance import OSA

from termkb.cli import main
from termkb.cli.output import open_data_store
from termkb.history.entry import LogEntry
from termkb.history.line_matching import match_with_typos
from termkb.history.search import search_index
from termkb.history.storage.index_sync import find_unindexed_logs, index_logs

LINES = [
    "kubectl logs -f deploy/webhooks-worker",
    "git checkout main",
    "docker compose up -d",
    "git status",
    "echo İstanbul ΟΔΟΣ 日本語",
    "grep '100%' a_b.txt && ls",
    f"echo {'long ' * 300}needle",
]


def generate_lines(count, seed=0):
    generator = random.Random(seed)
    return [f"cat {generator.randbytes(3).hex()}.{number}" for number in range(count)]


def append_log(home, lines, profile="shell", start_time=1_700_000_000):
    entries = [
        LogEntry(f"{profile}{time}", time, profile, line)
        for time, line in enumerate(lines, start_time)
    ]
    write_log(home, entries)


def search_history(query, limit=20, profile="shell", **options):
    with closing(open_data_store(writable=True)) as store:
        assert index_logs(store, find_unindexed_logs(store, full_scan=True))
        return store.query_index(
            lambda index: search_index(index, profile, query, limit, **options)
        )


def read_signature_bits(home):
    """Return the `(key, bit offset)` of every set bit of the signatures."""
    with closing(sqlite3.connect(home / "index.sqlite")) as connection:
        rows = connection.execute("SELECT key, bitmap FROM signature_slices").fetchall()
    return {
        (key, offset)
        for key, bitmap in rows
        for offset in range(8 * len(bitmap))
        if bitmap[offset // 8] >> offset % 8 & 1
    }


@pytest.mark.parametrize("newer_count", [0, 20_000])
def test_old_line_is_found_by_fragments_initials_and_typos(home, newer_count):
    append_log(home, LINES + generate_lines(newer_count))
    cases = [
        ("webhooks", 0, "word", ["webhooks"]),
        ("HOOK", 0, "substring", ["hook"]),
        ("work kube", 0, "word", ["kube", "work"]),
        ("gco", 1, "initials", ["g", "c", "o"]),
        ("dcu", 2, "initials", ["d", "c", "u"]),
        ("gst", 3, "initials", ["g", "st"]),
        ("istanbul οδοσ 本語", 4, "substring", ["İstanbul", "ΟΔΟΣ", "本語"]),
        ("0%' &&", 5, "substring", ["0%'", "&&"]),
        ("needle", 6, "word", ["needle"]),
        ("wehbooks", 0, "typo", ["webhooks"]),
        ("webhoks", 0, "typo", ["webhooks"]),
        ("vebhooks", 0, "typo", ["webhooks"]),
        ("dokcer composse up", 2, "typo", ["docker", "compose", "up"]),
    ]
    for query, line_index, kind, matched_texts in cases:
        (match,) = search_history(query)
        assert (match.line, match.kind) == (LINES[line_index], kind)
        assert [match.line[start:end] for start, end in match.spans] == matched_texts
    for query in "zzz", "wxbhxoks", "webhooks docker", "\udcff\x00":
        assert search_history(query) == []
    assert search_history("wehbooks", allow_typos=False) == []


def test_results_equal_a_scan_of_the_profile(home):
    lines = generate_lines(17_000)
    append_log(home, lines)
    append_log(home, generate_lines(500, seed=1), profile="sql")
    generator = random.Random(2)
    for line in generator.sample(lines, 20):
        start = generator.randrange(4, 7)
        fragments = [line[start : start + 4], generator.choice(["", "at", line[-1]])]
        expected = {line for line in lines if all(part in line for part in fragments)}
        matches = search_history(" ".join(fragments), limit=100)
        assert {match.line for match in matches if match.kind in ("word", "substring")} == expected


def test_typo_match_agrees_with_the_edit_distance():
    generator = random.Random(3)
    for _ in range(5000):
        fragment = "".join(generator.choices("abc", k=generator.randint(4, 7)))
        word = "".join(generator.choices("abc", k=generator.randint(3, 8)))
        is_near = any(OSA.distance(fragment, word[:end]) <= 1 for end in range(len(word) + 1))
        assert bool(match_with_typos([fragment], word)) == (is_near and fragment not in word)


def test_ranking_prefers_words_then_frequent_recent_and_successful_lines():
    record_lines(*["make test"] * 9, "make docs", "make lint", "cmake .", exit_code=0)
    record_lines("make lnit", exit_code=2)
    record_lines("make-it go", exit_code=127)
    matches = search_history("make")
    assert extract_lines(matches) == ["make test", "make lint", "make docs", "make lnit", "cmake ."]
    assert [match.use_count for match in matches] == [9, 1, 1, 1, 1]
    assert [match.line for match in matches if match.has_only_failed] == ["make lnit"]
    assert extract_lines(search_history(" ", limit=2)) == ["make lnit", "cmake ."]


def test_typo_is_corrected_although_it_matches_initials_or_an_old_typo():
    record_lines(*["grep -r x"] * 5, "go run parser.go", "git psuh", *["git push"] * 50)
    assert extract_lines(search_history("grpe")) == ["grep -r x", "go run parser.go"]
    assert extract_lines(search_history("psuh")) == ["git psuh", "git push"]
    assert extract_lines(search_history("push")) == ["git push"]


def test_old_line_that_was_used_again_outranks_thousands_of_matches(home):
    append_log(home, ["cat notes", *generate_lines(5000), "cat notes"])
    assert search_history("cat")[0].line == search_history("c")[0].line == "cat notes"


def test_forgotten_line_leaves_no_text_and_no_signature(home):
    append_log(home, [*generate_lines(200), "echo zq9word"])
    assert search_history("zq9")
    old_bits = read_signature_bits(home)
    assert main(["forget", "zq9word", "--yes"]) == 0
    assert not find_files_containing(home, "zq9") and not search_history("zq9")
    assert read_signature_bits(home) == {bit for bit in old_bits if bit[1] != 201} != old_bits
    record_lines("echo reuses the ID")
    assert extract_lines(search_history("reuses")) == ["echo reuses the ID"]
