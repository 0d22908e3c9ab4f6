"""The event that a handler is called with."""

import json
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar, cast

from ._host import host, text

T = TypeVar("T")


class McpTool(NamedTuple):
    """A tool of a Model Context Protocol server."""

    server: str
    tool: str


class _Part(Generic[T]):
    """An attribute that is fetched from the host when it is first read."""

    def __init__(self, convert: Callable[[Any], T] | None = None) -> None:
        self._convert = convert

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, event: object, owner: type) -> T:
        if event is None:
            return cast("T", self)
        value: T = getattr(host.event, self._name)()
        if self._convert and value is not None:
            value = self._convert(value)
        setattr(event, self._name, value)
        return value


_loads = json.loads


class Event:
    """The event being handled.

    A unit test makes its own by naming the parts: `Event(command="ls")`.
    """

    name: _Part[str] = _Part()
    """The event's name, such as `PreToolUse`. New names can appear at any time."""
    agent: _Part[str] = _Part()
    """The agent that sent the event: `claude`, `codex` or an embedder's own name."""
    session: _Part[str] = _Part()
    """The session that the event belongs to."""
    cwd: _Part[str | None] = _Part()
    """The agent's working directory, which follows the model's `cd`."""
    project: _Part[str | None] = _Part()
    """The project's root directory, which the model cannot move."""
    home: _Part[str | None] = _Part()
    """The directory that `~` stands for in the agent's shell."""
    json: _Part[dict[str, Any]] = _Part(_loads)
    """The whole event in the agent's own shape, with rewrites applied."""
    value: _Part[Any] = _Part(_loads)
    """What is being judged or transformed: a prompt, an answer, a tool's input or result."""
    texts: _Part[list[str]] = _Part()
    """Every non-empty string inside `value`, in order, whatever its shape."""
    message: _Part[str | None] = _Part()
    """The prompt, or the model's last message."""
    tool: _Part[str | None] = _Part()
    """The tool's name as the agent gives it."""
    command: _Part[str | None] = _Part()
    """The shell command that the tool runs."""
    paths_read: _Part[list[str]] = _Part()
    """The paths that the tool reads: absolute, with `.` and `..` resolved as text."""
    paths_written: _Part[list[str]] = _Part()
    """The paths that the tool creates, changes or deletes, in the same form."""
    url: _Part[str | None] = _Part()
    """The URL that the tool fetches."""
    mcp: _Part[McpTool | None] = _Part(lambda mcp: McpTool(mcp.server, mcp.tool))
    """The MCP server and tool, if the call goes to one."""
    tool_failed: _Part[bool] = _Part()
    """Whether the tool has run and reported an error. Always false for Codex's shell."""

    def __init__(self, **parts: object) -> None:
        vars(self).update(parts)

    def field(self, pointer: str) -> Any:
        """The part of `json` at an RFC 6901 pointer, such as `/tool_input/url`, or `None`."""
        found = host.event.field(text(pointer, "a pointer"))
        return None if found is None else _loads(found)

    def written_text(self, index: int) -> str | None:
        """The text that the tool adds to `paths_written[index]`. A deleted file has none."""
        written: str | None = host.event.written_text(range(len(self.paths_written))[index])
        return written
