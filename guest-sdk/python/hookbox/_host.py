"""The component's imports, which exist only while a call is in progress."""

import sys
from typing import Any, NoReturn


class _Imports:
    """The entry module sets one attribute per interface when a call begins."""

    event: Any
    log: Any
    config: Any
    state: Any
    history: Any

    def __getattr__(self, name: str) -> NoReturn:
        if sys.platform != "wasi":
            raise RuntimeError(
                f"a unit test has no {name} to read; name each part in Event(...), "
                "or test this with `hookbox test`"
            )
        if "event" in vars(self):
            raise RuntimeError(f'this needs grants = ["{name}"] in plugin.toml')
        raise RuntimeError(
            "top-level code runs during the build; use hookbox from `init` or a handler"
        )


host = _Imports()


def text(value: object, what: str) -> str:
    """Check a string on its way to the host, where anything else would be a bare trap."""
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a str, not {type(value).__name__}")
    if value.isascii():
        return value
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
