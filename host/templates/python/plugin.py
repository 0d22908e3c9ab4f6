import re

from hookbox import Event, Verdict, allow, block, guardrail

PUBLISH = re.compile(r"\bnpm\s+publish\b")


@guardrail
def check(event: Event) -> Verdict:
    return block("Publish from CI.") if PUBLISH.search(event.command or "") else allow()
