"""Synthetic text and histories for the benchmarks. No parameter was tuned on them."""

import itertools
import math
import random
import string

COMMAND_TEMPLATES = {
    "shell": [
        *("ls", "ls -la {}", "cd {}", "cd ..", "git status", "git add {}/{}.py", "git checkout {}"),
        *('git commit -m "fix {} in {}"', "git push origin {}", "vim {}/{}.py", "make {}"),
        *("grep -rn {} {}/", "ssh {}.lan", "docker logs -f {}_{}", "python3 {}.py --{}"),
    ],
    "python": [
        *("import {}", "from {} import {}", "{} = {}.copy()", "len({})", "print({}.{})", "{}"),
        *("{} = open('{}.csv').read()", "for {} in {}: pass", "{}['{}'].sum()", "help({})"),
    ],
    "sql": [
        *("SELECT * FROM {} LIMIT 10;", "SELECT count(*) FROM {};", "\\d {}", "BEGIN;", "COMMIT;"),
        *("SELECT {} FROM {} ORDER BY 1;", "UPDATE {} SET {} = 0 WHERE id = 7;"),
    ],
}
PROSE_SENTENCES = [
    "Thanks for the notes from yesterday's meeting, which I have now read twice.",
    "I agree with most of the plan, but the schedule for the second half looks too tight to me.",
    "Could you ask whether the supplier can deliver the parts before the end of the month?",
    "If not, we should tell the customer today and offer them a discount on the next order.",
    "The new release fixes a crash that happened when the configuration file was empty.",
    "We tried the little place around the corner last night, and the food was wonderful.",
    "My train was cancelled again, so I will probably be about twenty minutes late.",
    "The landlord says that somebody will come on Thursday morning to repair the boiler.",
    "Please remember to water the tomatoes while we are away, especially if it stays this hot.",
    "Nobody has been able to reproduce the problem since the database was moved.",
    "I have attached the invoice, along with the receipts for the hotel and both flights.",
    "It would be easier to decide if we knew how many people are actually coming.",
    "After the rain stopped we walked along the river as far as the old bridge.",
    "The second chapter is much clearer now, although the conclusion still feels rushed.",
    "Let me know if you have any questions, or if there is anything else I can do to help.",
]

#: The length of a probe's random suffix. A hyphen and the disambiguating character precede it.
PROBE_SUFFIX_LENGTH = 6
#: fish suggests a line only if its program exists, and termkb only if its operands are valid.
_PROBE_COMMANDS = ["touch ", "echo ", "grep -r ", "mkdir -p ", "printf "]


def generate_history(profile: str, line_count: int, seed: int = 0) -> list[str]:
    """Return lines in which, as in real histories, about half are repeats and names drift."""
    rng = random.Random(seed)
    templates = COMMAND_TEMPLATES[profile]
    names, lines = ["main"], [templates[0].format("main")]

    def choose_recent(items: list[str]) -> str:
        return items[-min(int(rng.paretovariate(0.4)), len(items))]

    while len(lines) < line_count:
        if rng.random() < 0.2:
            names.append(generate_name(rng, 7))
        new_line = rng.choice(templates).format(choose_recent(names), choose_recent(names))
        lines.append(choose_recent(lines) if rng.random() < 0.4 else new_line)
    return lines[:line_count]


def generate_probes(count: int) -> list[str]:
    """Return lines such as `echo abcd-kqzvwx`, whose four-character name determines the suffix."""
    rng = random.Random(0)
    alphabet = (string.ascii_lowercase + string.digits)[: math.ceil(count**0.25)]
    names = ["".join(characters) for characters in itertools.product(alphabet, repeat=4)]
    probes = []
    for name in rng.sample(names, count):
        command = _PROBE_COMMANDS[ord(name[0]) % len(_PROBE_COMMANDS)]
        probes.append(f"{command}{name}-{generate_name(rng, PROBE_SUFFIX_LENGTH)}")
    return probes


def generate_probed_history(line_count: int) -> list[str]:
    """Return a shell history in which every second line, including the last, is a probe."""
    pair_count = line_count // 2
    pairs = zip(generate_history("shell", pair_count), generate_probes(pair_count), strict=True)
    return list(itertools.chain.from_iterable(pairs))


def generate_name(rng: random.Random, length: int) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=length))
