import re

import hookbox

PUBLISH = re.compile(r"\bnpm\s+publish\b")


@hookbox.guardrail
def check(event: hookbox.Event) -> hookbox.Verdict:
    if PUBLISH.search(event.command or ""):
        return hookbox.block("Publish from CI.")
    return hookbox.allow()
