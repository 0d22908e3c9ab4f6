import json
import os
from pathlib import Path
from typing import Any

import hookbox
from hookbox import Event, init, state

greeting = ""


def prepare(config: dict[str, Any]) -> None:
    global greeting
    if "greeting" not in config:
        raise ValueError("there is no greeting")
    greeting = config["greeting"]


# Not written as a decorator, so that the build finds it only by running the code.
init(prepare)


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def order(event: Event, family: str) -> str:
    first = next(iter(event.texts), "")
    if first == f"throw in {family}":
        raise RuntimeError("bööm")
    return first


def count() -> str:
    state["zähler"] = state.get("zähler", "") + "✓"
    state.update(a="", gone="soon")
    del state["gone"]
    return f"{','.join(state)} {state['zähler']}"


@hookbox.guardrail
def check(event: Event, stage: hookbox.Stage) -> hookbox.Verdict | None:
    reason = f"{greeting} {stage}"
    match order(event, "guardrail"):
        case "block":
            return hookbox.block(reason)
        case "tripwire":
            return hookbox.tripwire(reason)
        case "interrupt":
            return hookbox.interrupt(reason)
        case "approve":
            return hookbox.approve()
        case "count":
            return hookbox.block(count())
        case "count and throw":
            raise RuntimeError(count())
        case "config":
            return hookbox.block(compact(hookbox.config()))
        case "history":
            return hookbox.block("".join(f"{m.role}: {m.text};" for m in hookbox.history(2)))
        case "log":
            hookbox.log.debug("één")
            print("two")
            hookbox.log.warn("three")
            hookbox.log.error("four")
            return None
        case "files":
            source, target = (Path(event.project or "", name) for name in ("in.txt", "out.txt"))
            target.write_text(source.read_text() if source.exists() else "missing")
            return hookbox.block(os.environ.get("PATH", "-"))
    return hookbox.allow()


@hookbox.middleware
def transform(event: Event, boundary: hookbox.Boundary) -> hookbox.Change:
    match order(event, "middleware"):
        case "command":
            return hookbox.replace_command(f"echo {greeting}")
        case "value":
            return hookbox.replace_value({"boundary": boundary, "greeting": greeting})
    return hookbox.replace_texts(event, lambda text: text.replace("sécret", "🔒", 1))


@hookbox.injector
def inject(event: Event, trigger: hookbox.Trigger) -> hookbox.Injection:
    order(event, "injector")
    return hookbox.Injection([greeting, trigger], [hookbox.ContextBlock("nötes", "日本語")])


@hookbox.stop_hook
def decide(event: Event, active: bool) -> hookbox.Decision:
    match order(event, "stop hook"):
        case "continue" if active:
            return hookbox.continue_with("again")
        case "continue":
            return hookbox.continue_with("first", steer=greeting)
        case "halt":
            return hookbox.halt(greeting)
    return hookbox.stop()


@hookbox.observer
def observe(event: Event) -> None:
    order(event, "observer")
    if event.field("/describe") is None:
        return
    written = enumerate(event.paths_written)
    parts = {
        "name": event.name,
        "agent": event.agent,
        "session": event.session,
        "cwd": event.cwd,
        "project": event.project,
        "home": event.home,
        "json": compact(event.json),
        "field": compact(event.field("/describe/0")),
        "value": compact(event.value),
        "texts": "|".join(event.texts),
        "message": event.message,
        "tool": event.tool,
        "command": event.command,
        "read": "|".join(event.paths_read),
        "written": "|".join(f"{path}:{event.written_text(at) or '-'}" for at, path in written),
        "url": event.url,
        "mcp": event.mcp and f"{event.mcp.server}/{event.mcp.tool}",
        "failed": compact(event.tool_failed),
    }
    for name, part in parts.items():
        hookbox.log.info(f"{name}={'-' if part is None else part}")
