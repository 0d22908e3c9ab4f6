"""The decorators that mark a plugin's functions. Each returns its function unchanged."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar

from ._answers import Change, Decision, Injection, Verdict
from ._event import Event

Stage: TypeAlias = Literal[
    "input",
    "output",
    "tool_input",
    "tool_output",
    "permission_request",
    "pre_compact",
    "post_compact",
]
"""What a guardrail is judging."""

Boundary: TypeAlias = Literal[
    "session_start",
    "session_shutdown",
    "before_provider_turn",
    "provider_request",
    "input_assembly",
    "prompt_build",
    "context",
    "tool_call",
    "tool_result",
    "retry",
    "compaction_request",
    "compaction",
]
"""Where in the agent's loop a middleware's payload is."""

Trigger: TypeAlias = Literal[
    "session_start", "subagent_start", "first_turn", "on_input", "every_turn"
]
"""Why an injector is called."""

Detail = TypeVar("Detail")
Answer = TypeVar("Answer")
_Handler: TypeAlias = Callable[[Event], Answer | None] | Callable[[Event, Detail], Answer | None]

F = TypeVar("F", bound=Callable[..., object])
Init = TypeVar("Init", bound=Callable[[dict[str, Any]], None])
Guardrail = TypeVar("Guardrail", bound="_Handler[Verdict, Stage]")
Middleware = TypeVar("Middleware", bound="_Handler[Change, Boundary]")
Injector = TypeVar("Injector", bound="_Handler[Injection | str, Trigger]")
StopHook = TypeVar("StopHook", bound="_Handler[Decision, bool]")
Observer = TypeVar("Observer", bound=Callable[[Event], None])

marked: dict[str, list[Callable[..., object]]] = {}
"""The functions under each decorator's name. The build accepts one of each."""


def _mark(role: str, function: F) -> F:
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise TypeError(f"a function under @hookbox.{role} must not be async or a generator")
    marked.setdefault(role, []).append(function)
    return function


def init(function: Init) -> Init:
    """Mark `f(config)`, which runs once, at approval. Raise to refuse the `config` table."""
    return _mark("init", function)


def guardrail(function: Guardrail) -> Guardrail:
    """Mark `f(event)` or `f(event, stage)`, which judges a value after every rewrite."""
    return _mark("guardrail", function)


def middleware(function: Middleware) -> Middleware:
    """Mark `f(event)` or `f(event, boundary)`, which changes a payload."""
    return _mark("middleware", function)


def injector(function: Injector) -> Injector:
    """Mark `f(event)` or `f(event, trigger)`, which puts text in front of the model.

    A string that it returns is one instruction.
    """
    return _mark("injector", function)


def stop_hook(function: StopHook) -> StopHook:
    """Mark `f(event)` or `f(event, active)`, which decides whether a turn may end.

    `active` is true once a stop hook has already continued the turn.
    """
    return _mark("stop_hook", function)


def observer(function: Observer) -> Observer:
    """Mark `f(event)`, which watches events. It can neither delay nor fail a run."""
    return _mark("observer", function)
