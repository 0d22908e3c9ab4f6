// A TypeScript host on `hookbox serve`. It asks about two commands at once and runs neither.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";

interface Dispatched {
  reply: unknown;
  outcome: { verdict: { action: string; reason?: string } };
}

interface Response {
  id?: number;
  result: Dispatched;
  error?: { message: string };
}

const server = spawn("hookbox", ["serve"], { stdio: ["pipe", "pipe", "inherit"] });
const waiting = new Map<number | undefined, (response: Response) => void>();
const session = randomUUID();
let nextId = 0;

// Responses come in any order. Notifications have no id, and nobody waits for them.
createInterface({ input: server.stdout }).on("line", (line) => {
  const response = JSON.parse(line) as Response;
  waiting.get(response.id)?.(response);
  waiting.delete(response.id);
});

async function dispatch(event: object): Promise<Dispatched> {
  const id = nextId++;
  const request = { jsonrpc: "2.0", id, method: "dispatch", params: { agent: "claude", event } };
  server.stdin.write(`${JSON.stringify(request)}\n`);
  const { result, error } = await new Promise<Response>((resolve) => waiting.set(id, resolve));
  if (error) throw new Error(error.message);
  return result;
}

async function check(command: string): Promise<string> {
  const { outcome } = await dispatch({
    session_id: session,
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command },
  });
  return `${command}: ${outcome.verdict.action}`;
}

console.log((await Promise.all(["git status", "git reset --hard"].map(check))).join("\n"));
server.stdin.end();
