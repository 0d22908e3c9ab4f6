"""What each family answers."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from ._event import Event


class Verdict(NamedTuple):
    """A guardrail's answer."""

    kind: Literal["allow", "block", "tripwire", "interrupt", "approve"]
    reason: str | None = None


def allow() -> Verdict:
    """No objection. This approves nothing."""
    return Verdict("allow")


def block(reason: str) -> Verdict:
    """Refuse this value; the run goes on."""
    return Verdict("block", reason)


def tripwire(reason: str) -> Verdict:
    """Refuse this value and end the run."""
    return Verdict("tripwire", reason)


def interrupt(reason: str) -> Verdict:
    """Ask a person. Where nobody can be asked, this blocks."""
    return Verdict("interrupt", reason)


def approve() -> Verdict:
    """Answer a permission request with yes. Needs the `approve` grant."""
    return Verdict("approve")


class Change(NamedTuple):
    """A middleware's answer."""

    kind: Literal["keep", "value", "command", "texts"]
    new: Any = None


def keep() -> Change:
    """Leave the payload as it is."""
    return Change("keep")


def replace_value(value: object) -> Change:
    """Replace `event.value`. For a tool's input this needs the `rewrite` grant."""
    return Change("value", value)


def replace_command(command: str) -> Change:
    """Replace the shell command and keep the other arguments. Needs the `rewrite` grant."""
    return Change("command", command)


def replace_texts(event: Event, edit: Callable[[str], str]) -> Change:
    """Pass each of `event.texts` through `edit`, and keep the value's shape."""
    edits = {index: new for index, old in enumerate(event.texts) if (new := edit(old)) != old}
    return Change("texts", edits) if edits else keep()


class ContextBlock(NamedTuple):
    """Reference material for the model, titled with what it is, such as a file's name."""

    title: str
    text: str


class Injection(NamedTuple):
    """An injector's answer: directions for the model, and reference material."""

    instructions: Sequence[str] = ()
    blocks: Sequence[ContextBlock] = ()


class Decision(NamedTuple):
    """A stop hook's answer."""

    kind: Literal["stop", "continue", "halt"]
    reason: str | None = None
    steer: str | None = None


def stop() -> Decision:
    """No objection to ending the turn."""
    return Decision("stop")


def continue_with(reason: str, steer: str | None = None) -> Decision:
    """Send the model back to work, saying what is left to do. `steer` is a further message."""
    return Decision("continue", reason, steer)


def halt(reason: str) -> Decision:
    """End the turn whatever other hooks say, with a reason for the user."""
    return Decision("halt", reason)
