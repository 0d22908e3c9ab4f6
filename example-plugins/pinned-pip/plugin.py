"""Blocks `pip install requests`, and lets `pip install requests==2.32.3` through.

It keeps a well-meaning agent's installs repeatable. It is no defence against
one that hides the command.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import groupby, pairwise

import hookbox
from packaging.requirements import InvalidRequirement, Requirement

PIP = re.compile(r"(.*/)?pip[\d.]*")
TAKES_A_VALUE = re.compile(
    r"-[rcetifCp]|--(requirement|constraint|editable|target|prefix|root|python|platform|group"
    r"|(extra-)?index-url|find-links|(only|no)-binary|upgrade-strategy|trusted-host|timeout)"
)
ARCHIVES = (".whl", ".tar.gz", ".zip")


def simple_commands(line: str) -> Iterator[list[str]]:
    """The words between each two of the shell's operators."""
    lexer = shlex.shlex(line.replace("\\\n", " "), posix=True, punctuation_chars="();&|\n")
    lexer.whitespace, lexer.whitespace_split = " \t", True
    words: list[str] = []
    try:
        words.extend(lexer)
    except ValueError:
        hookbox.log.debug("an unclosed quote, as in a here-document; judging what came before")
    for is_operator, group in groupby(words, lambda word: not word.strip("();&|\n")):
        if not is_operator:
            yield list(group)


def installed_by(words: list[str]) -> Iterator[str]:
    """The arguments of `pip install` that are no options."""
    if "install" not in words:
        return
    start = words.index("install")
    if any(PIP.fullmatch(word) for word in words[:start]):
        for before, word in pairwise(words[start:]):
            if not (word.startswith("-") or TAKES_A_VALUE.fullmatch(before) or before[-1] == ">"):
                yield word


def is_loose(argument: str) -> bool:
    """Whether it names a package from an index, but no single version."""
    try:
        requirement = Requirement(argument)
    except InvalidRequirement:
        return False
    if requirement.url or argument.endswith(ARCHIVES) or requirement.name.isdigit():
        return False
    return not any(
        s.operator in {"==", "==="} and "*" not in s.version for s in requirement.specifier
    )


@hookbox.guardrail
def check(event: hookbox.Event) -> hookbox.Verdict:
    command = event.command or ""
    if "pip" not in command or "install" not in command:
        return hookbox.allow()
    loose = [a for words in simple_commands(command) for a in installed_by(words) if is_loose(a)]
    if loose:
        return hookbox.block(f"Give an exact version, as in name==1.2.3, for: {', '.join(loose)}")
    return hookbox.allow()
