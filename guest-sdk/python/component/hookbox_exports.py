"""The module that componentize-py wraps: a class for each exported interface.

Everything at the top level runs during the build, and its memory is part of
the component. The world holds only the interfaces that the plugin has.
"""

import gc
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import hookbox
import hookbox_loader
from componentize_py_types import Err
from hookbox._host import host, text
from wit_world.imports import config, event, log, state

IMPORTS = {"event": event, "log": log, "config": config, "state": state}

with suppress(ImportError):
    from wit_world.imports import history

    IMPORTS["history"] = history
with suppress(ImportError):
    from wit_world.exports import guardrail
with suppress(ImportError):
    from wit_world.exports import middleware
with suppress(ImportError):
    from wit_world.exports import injector
with suppress(ImportError):
    from wit_world.exports import stop_hook

T = TypeVar("T")

HANDLERS = hookbox_loader.load()
# One is enough: the host makes a fresh instance for each call.
EVENT = hookbox.Event()


def call(role: str, lower: Callable[[Any], T], *arguments: object) -> T:
    """Run a handler, so that whatever goes wrong reaches the host as text."""
    vars(host).update(IMPORTS)
    try:
        return lower(HANDLERS[role](*arguments))
    except BaseException as error:
        raise Err(text(hookbox_loader.describe(error), "an error")) from None
    finally:
        hookbox_loader.flush_output()


def wrong_answer(role: str, answer: object, expected: str) -> TypeError:
    return TypeError(f"the {role} must return {expected} or None, not {type(answer).__name__}")


def lower_verdict(verdict: object) -> "guardrail.Verdict":
    match verdict:
        case None | hookbox.Verdict("allow"):
            return guardrail.Verdict_Allow()
        case hookbox.Verdict("block", reason):
            return guardrail.Verdict_Block(text(reason, "a reason"))
        case hookbox.Verdict("tripwire", reason):
            return guardrail.Verdict_Tripwire(text(reason, "a reason"))
        case hookbox.Verdict("interrupt", reason):
            return guardrail.Verdict_Interrupt(text(reason, "a reason"))
        case hookbox.Verdict("approve"):
            return guardrail.Verdict_Approve()
    raise wrong_answer("guardrail", verdict, "a verdict, such as block(reason),")


def lower_change(change: object) -> "middleware.Change":
    match change:
        case None | hookbox.Change("keep"):
            return middleware.Change_Keep()
        case hookbox.Change("value", value):
            encoded = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
            return middleware.Change_Value(text(encoded, "a value"))
        case hookbox.Change("command", command):
            return middleware.Change_Command(text(command, "a command"))
        case hookbox.Change("texts", edits):
            return middleware.Change_Texts(
                [middleware.TextEdit(at, text(new, "an edited text")) for at, new in edits.items()]
            )
    raise wrong_answer("middleware", change, "a change, such as replace_command(command),")


def lower_injection(injection: object) -> "injector.Injection":
    match injection:
        case None:
            return injector.Injection([], [])
        case str():
            return lower_injection(hookbox.Injection([injection]))
        case hookbox.Injection(str()):
            raise TypeError("instructions must be a list of str, not one str")
        case hookbox.Injection(instructions, blocks):
            return injector.Injection(
                [text(instruction, "an instruction") for instruction in instructions],
                [
                    injector.ContextBlock(text(title, "a title"), text(body, "a block's text"))
                    for title, body in blocks
                ],
            )
    raise wrong_answer("injector", injection, "a str, an Injection")


def lower_decision(decision: object) -> "stop_hook.Decision":
    match decision:
        case None | hookbox.Decision("stop"):
            return stop_hook.Decision_Stop()
        case hookbox.Decision("continue", reason, steer):
            steer = None if steer is None else text(steer, "a steer")
            continuation = stop_hook.Continuation(text(reason, "a reason"), steer)
            return stop_hook.Decision_Continue(continuation)
        case hookbox.Decision("halt", reason):
            return stop_hook.Decision_Halt(text(reason, "a reason"))
    raise wrong_answer("stop hook", decision, "a decision, such as continue_with(reason),")


def ignore(_: object) -> None:
    pass


class Lifecycle:
    def init(self, table: str) -> None:
        call("init", ignore, json.loads(table))
        gc.freeze()


class Guardrail:
    def check(self, stage: "guardrail.Stage") -> "guardrail.Verdict":
        return call("guardrail", lower_verdict, EVENT, stage._name_.lower())


class Middleware:
    def transform(self, boundary: "middleware.Boundary") -> "middleware.Change":
        return call("middleware", lower_change, EVENT, boundary._name_.lower())


class Injector:
    def inject(self, trigger: "injector.Trigger") -> "injector.Injection":
        return call("injector", lower_injection, EVENT, trigger._name_.lower())


class StopHook:
    def decide(self, active: bool) -> "stop_hook.Decision":
        return call("stop_hook", lower_decision, EVENT, active)


class Observer:
    def observe(self) -> None:
        call("observer", ignore, EVENT)


# A collection would write to every object, and so copy every page of the snapshot.
gc.collect()
gc.freeze()
