/** The event that a handler is called with. */

import { host, text } from "./host.ts";

/** Anything that JSON can hold. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A tool of a Model Context Protocol server. */
export interface McpTool {
  readonly server: string;
  readonly tool: string;
}

/** The event being handled. Each part is fetched when it is first read. */
export interface Event {
  /** The event's name, such as `PreToolUse`. New names can appear at any time. */
  readonly name: string;
  /** The agent that sent the event: `claude`, `codex` or an embedder's own name. */
  readonly agent: string;
  /** The session that the event belongs to. */
  readonly session: string;
  /** The agent's working directory, which follows the model's `cd`. */
  readonly cwd: string | undefined;
  /** The project's root directory, which the model cannot move. */
  readonly project: string | undefined;
  /** The directory that `~` stands for in the agent's shell. */
  readonly home: string | undefined;
  /** The whole event in the agent's own shape, with rewrites applied. */
  readonly json: Record<string, Json>;
  /** What is being judged or transformed: a prompt, an answer, a tool's input or result. */
  readonly value: Json;
  /** Every non-empty string inside `value`, in order, whatever its shape. */
  readonly texts: readonly string[];
  /** The prompt, or the model's last message. */
  readonly message: string | undefined;
  /** The tool's name as the agent gives it. */
  readonly tool: string | undefined;
  /** The shell command that the tool runs. */
  readonly command: string | undefined;
  /** The paths that the tool reads: absolute, with `.` and `..` resolved as text. */
  readonly pathsRead: readonly string[];
  /** The paths that the tool creates, changes or deletes, in the same form. */
  readonly pathsWritten: readonly string[];
  /** The URL that the tool fetches. */
  readonly url: string | undefined;
  /** The MCP server and tool, if the call goes to one. */
  readonly mcp: McpTool | undefined;
  /** Whether the tool has run and reported an error. Always false for Codex's shell. */
  readonly toolFailed: boolean;
  /** The part of `json` at an RFC 6901 pointer, such as `/tool_input/url`. */
  field(pointer: string): Json | undefined;
  /** The text that the tool adds to `pathsWritten[index]`. A deleted file has none. */
  writtenText(index: number): string | undefined;
}

const parse = (json: string) => JSON.parse(json) as Json;

type Part = Exclude<keyof Event, "field" | "writtenText">;

const parts: { [Name in Part]: () => Event[Name] } = {
  name: () => host().event.name(),
  agent: () => host().event.agent(),
  session: () => host().event.session(),
  cwd: () => host().event.cwd() ?? undefined,
  project: () => host().event.project() ?? undefined,
  home: () => host().event.home() ?? undefined,
  json: () => parse(host().event.json()) as Record<string, Json>,
  value: () => parse(host().event.value()),
  texts: () => host().event.texts(),
  message: () => host().event.message() ?? undefined,
  tool: () => host().event.tool() ?? undefined,
  command: () => host().event.command() ?? undefined,
  pathsRead: () => host().event.pathsRead(),
  pathsWritten: () => host().event.pathsWritten(),
  url: () => host().event.url() ?? undefined,
  mcp: () => host().event.mcp() ?? undefined,
  toolFailed: () => host().event.toolFailed(),
};

/** The one event of this instance: the host makes a fresh instance for each call. */
export function lazyEvent(): Event {
  const event: Omit<Event, Part> = {
    field(pointer) {
      const json = host().event.field(text(pointer, "a pointer"));
      return json === null ? undefined : parse(json);
    },
    writtenText: (index) =>
      index === index >>> 0 ? (host().event.writtenText(index) ?? undefined) : undefined,
  };
  for (const [name, fetch] of Object.entries(parts)) {
    let fetched: { value: unknown } | undefined;
    Object.defineProperty(event, name, {
      enumerable: true,
      get: () => (fetched ??= { value: fetch() }).value,
    });
  }
  return event as Event;
}
