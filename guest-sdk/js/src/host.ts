/** The component's imports, as componentize-qjs presents them. Not part of the API. */

type Getters<Names extends string, Value> = Record<Names, () => Value>;

/** An open file or folder. A failed method throws an error whose payload is a WASI code. */
export interface Descriptor {
  openAt(
    pathFlags: { symlinkFollow: boolean },
    path: string,
    openFlags: { create?: boolean; truncate?: boolean },
    flags: { read?: boolean; write?: boolean },
  ): Descriptor;
  read(length: bigint, offset: bigint): [Uint8Array, boolean];
  write(buffer: Uint8Array, offset: bigint): bigint;
}

export interface Imports {
  event: Getters<"name" | "agent" | "session" | "json" | "value", string> &
    Getters<"cwd" | "project" | "home" | "message" | "tool" | "command" | "url", string | null> &
    Getters<"texts" | "pathsRead" | "pathsWritten", string[]> & {
      field(pointer: string): string | null;
      writtenText(index: number): string | null;
      mcp(): { server: string; tool: string } | null;
      toolFailed(): boolean;
    };
  log: { write(level: "debug" | "info" | "warn" | "error", message: string): void };
  config: { get(): string };
  state: {
    get(key: string): string | null;
    set(key: string, value: string): void;
    delete(key: string): void;
    keys(): string[];
  };
  history: { recent(count: number): { role: string; text: string }[] };
  environment: { getEnvironment(): [string, string][] };
  preopens: { getDirectories(): [Descriptor, string][] };
}

/** Holds the imports once a call has begun. Top-level code runs earlier, during the build. */
export const link: { imports: Imports | undefined } = { imports: undefined };

export function host(): Imports {
  if (link.imports) return link.imports;
  throw new Error("top-level code runs during the build; use hookbox from `init` or a handler");
}

/** Checks a string on its way to the host, where anything else would be a bare trap. */
export function text(value: unknown, what: string): string {
  if (typeof value === "string") return value.toWellFormed();
  throw new TypeError(`${what} must be a string, not ${value === null ? "null" : typeof value}`);
}
