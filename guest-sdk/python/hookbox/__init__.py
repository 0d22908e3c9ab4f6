"""Write hookbox plugins in Python.

A plugin is a `plugin.py` that marks a function for each family it implements.
A handler that returns nothing has no objection and changes nothing. One that
raises has failed, and a failed guardrail blocks.

    import hookbox

    @hookbox.guardrail
    def check(event):
        if "npm publish" in (event.command or ""):
            return hookbox.block("Release from CI.")
"""

from ._answers import (
    Change,
    ContextBlock,
    Decision,
    Injection,
    Verdict,
    allow,
    approve,
    block,
    continue_with,
    halt,
    interrupt,
    keep,
    replace_command,
    replace_texts,
    replace_value,
    stop,
    tripwire,
)
from ._event import Event, McpTool
from ._handlers import (
    Boundary,
    Stage,
    Trigger,
    guardrail,
    init,
    injector,
    middleware,
    observer,
    stop_hook,
)
from ._services import Message, config, history, log, state

__all__ = [
    "Boundary",
    "Change",
    "ContextBlock",
    "Decision",
    "Event",
    "Injection",
    "McpTool",
    "Message",
    "Stage",
    "Trigger",
    "Verdict",
    "allow",
    "approve",
    "block",
    "config",
    "continue_with",
    "guardrail",
    "halt",
    "history",
    "init",
    "injector",
    "interrupt",
    "keep",
    "log",
    "middleware",
    "observer",
    "replace_command",
    "replace_texts",
    "replace_value",
    "state",
    "stop",
    "stop_hook",
    "tripwire",
]
