"""A Python host on `hookbox serve`. It asks about two commands and runs neither."""

import itertools
import json
import subprocess
import uuid
from typing import Any

ids = itertools.count()


def call(server: subprocess.Popen[str], method: str, **params: object) -> dict[str, Any]:
    """Send one request and wait for its response, passing over notifications."""
    assert server.stdin and server.stdout
    request = {"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}
    print(json.dumps(request), file=server.stdin, flush=True)
    for line in server.stdout:
        message = json.loads(line)
        if "error" in message:
            raise RuntimeError(message["error"]["message"])
        if message.get("id") == request["id"]:
            result: dict[str, Any] = message["result"]
            return result
    raise EOFError("hookbox exited")


def main() -> None:
    """Open a session, check two tool calls, and close it."""
    pipe, session = subprocess.PIPE, str(uuid.uuid4())
    with subprocess.Popen(
        ["hookbox", "serve"], stdin=pipe, stdout=pipe, encoding="utf-8"
    ) as server:
        call(server, "session.open", session=session)
        call(server, "run.start", session=session, run="1")
        for command in ["git status", "git reset --hard"]:
            tool = {"name": "Bash", "input": {"command": command}}
            outcome = call(server, "run.tool_call", session=session, run="1", tool=tool)
            print(f"{command}: {outcome['verdict']['action']}")
        call(server, "session.close", session=session)


if __name__ == "__main__":
    main()
