"""Imports the plugin during the build, and explains its failures afterwards."""

import ast
import importlib
import inspect
import io
import json
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

import hookbox
from hookbox._handlers import marked

# Where componentize-py mounts the folders that `hookbox build` names, in order.
STAGE, PROJECT, DEPENDENCIES = "/0/", "/1/", "/2/"

# The standard library imports these on first use, when there is no file left to read.
LAZY_MODULES = (
    "_strptime",
    "encodings.ascii",
    "encodings.idna",
    "encodings.latin_1",
    "encodings.unicode_escape",
    "encodings.utf_16",
    "encodings.utf_8_sig",
    "unicodedata",
    "warnings",
)

MAX_FRAMES = 3


class LogWriter(io.TextIOBase):
    """A stream whose lines become log messages."""

    def __init__(self, emit: Callable[[str], None]) -> None:
        self.emit = emit
        self.pending: list[str] = []

    def write(self, text: str) -> int:
        self.pending.append(text)
        if text.endswith("\n"):
            self.flush()
        return len(text)

    def flush(self) -> None:
        if self.pending:
            self.emit("".join(self.pending).removesuffix("\n"))
            self.pending.clear()


STDOUT, STDERR = LogWriter(hookbox.log.info), LogWriter(hookbox.log.warn)


def flush_output() -> None:
    """Log what was printed without a final newline."""
    if STDOUT.pending or STDERR.pending:
        STDOUT.flush()
        STDERR.flush()


def describe(error: BaseException) -> str:
    """Such as `KeyError: 'url' at rules.py:3, from plugin.py:8`."""
    frames = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        message = error.msg
        frames.append((error.filename, error.lineno))
    own = [frame for frame in reversed(frames) if frame[0].startswith(PROJECT)]
    inside = [frame for frame in frames[-1:] if frame[0].startswith(DEPENDENCIES)]
    places = [f"{file.split('/', 2)[2]}:{line}" for file, line in (inside + own)[:MAX_FRAMES]]
    described = f"{type(error).__name__}: {message}".removesuffix(": ")
    if places:
        described += f" at {', from '.join(places)}"
    if isinstance(error, ModuleNotFoundError):
        described += "; import it at the top level, and list its package in pyproject.toml"
    return described


def names_history(source: bytes) -> bool:
    """Whether the source has `hookbox.history` or imports it by name."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(ast.Name("hookbox"), "history"):
                return True
            case ast.ImportFrom("hookbox", names) if any(n.name == "history" for n in names):
                return True
    return False


def adapt(role: str, functions: list[Callable[..., object]]) -> Callable[..., object]:
    """The one function of a role, taking every argument that the host has for it."""
    function, *others = functions
    if others:
        raise TypeError(f"only one function can have @hookbox.{role}; call the others from it")
    signature = inspect.signature(function)
    if role not in {"init", "observer"}:
        try:
            signature.bind(None, None)
        except TypeError:
            signature.bind(None)
            return lambda event, _: function(event)
    return function


def load() -> dict[str, Callable[..., object]]:
    """Import `plugin.py`, tell `hookbox build` what it holds, and return its handlers."""
    sys.dont_write_bytecode = True
    sys.stdout, sys.stderr = STDOUT, STDERR
    try:
        for module in (*LAZY_MODULES, "plugin"):
            importlib.import_module(module)
        handlers = {role: adapt(role, functions) for role, functions in marked.items()}
    except BaseException as error:
        Path(STAGE, "failure.txt").write_text(describe(error), errors="replace")
        raise
    files = [getattr(module, "__file__", None) or "" for module in list(sys.modules.values())]
    history = any(names_history(Path(f).read_bytes()) for f in files if f.startswith(PROJECT))
    survey = {"exports": list(handlers), "history": history}
    Path(STAGE, "survey.json").write_text(json.dumps(survey))
    return handlers
