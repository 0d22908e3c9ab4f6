"""Configuration, state, history and logging."""

import json
from collections.abc import Iterator, MutableMapping
from typing import Any, NamedTuple

from ._host import host, text

_MAX_COUNT = 2**32 - 1


def config() -> dict[str, Any]:
    """The plugin's `config` table; empty if it has none."""
    table: dict[str, Any] = json.loads(host.config.get())
    return table


class Message(NamedTuple):
    """One message, whose role is `user`, `assistant`, `tool` or one of the embedder's."""

    role: str
    text: str


def history(count: int) -> list[Message]:
    """The conversation's last `count` messages, oldest first. Needs the `history` grant."""
    if count < 0:
        raise ValueError("the count of messages must be 0 or more")
    recent = host.history.recent(min(int(count), _MAX_COUNT))
    return [Message(message.role, message.text) for message in recent]


class _State(MutableMapping[str, str]):
    def __getitem__(self, key: str) -> str:
        value: str | None = host.state.get(text(key, "a key"))
        if value is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: str) -> None:
        host.state.set(text(key, "a key"), text(value, "a stored value"))

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        host.state.delete(text(key, "a key"))

    def __iter__(self) -> Iterator[str]:
        keys: list[str] = host.state.keys()
        return iter(keys)

    def __len__(self) -> int:
        return len(host.state.keys())


state: MutableMapping[str, str] = _State()
"""A small store, private to this plugin in this session. A failed call changes nothing."""


class _Log:
    def debug(self, message: object) -> None:
        """Record a detail for the plugin's author."""
        self._write("DEBUG", message)

    def info(self, message: object) -> None:
        """Record ordinary progress."""
        self._write("INFO", message)

    def warn(self, message: object) -> None:
        """Record that something looks wrong."""
        self._write("WARN", message)

    warning = warn

    def error(self, message: object) -> None:
        """Record that something is wrong."""
        self._write("ERROR", message)

    def _write(self, level: str, message: object) -> None:
        # During the build and in unit tests there is no record to write to.
        if "log" in vars(host):
            host.log.write(host.log.Level[level], text(str(message), "a message"))


log = _Log()
"""Messages for the call's record, never for the model. `print` writes here too."""
