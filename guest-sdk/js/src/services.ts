/** Configuration, state, logging and the environment. */

import type { Json } from "./event.ts";
import { host, link, text } from "./host.ts";

/** The plugin's `config` table; `{}` if it has none. */
export const config = () => JSON.parse(host().config.get()) as Record<string, Json>;

/** An environment variable. Needs the `env=NAME` grant. */
export const env = (name: string): string | undefined =>
  new Map(host().environment.getEnvironment()).get(name);

/** A small store, private to this plugin in this session. A failed call changes nothing. */
export const state = {
  /** The text stored under `key`. */
  get: (key: string): string | undefined => host().state.get(text(key, "a key")) ?? undefined,
  /** Stores `value` under `key`. */
  set(key: string, value: string): void {
    host().state.set(text(key, "a key"), text(value, "a stored value"));
  },
  /** Removes `key`, if it is there. */
  delete(key: string): void {
    host().state.delete(text(key, "a key"));
  },
  /** Every key, in sorted order. */
  keys: (): string[] => host().state.keys(),
};

/** JSON would show any of these as `{}`. */
function listCollections(_key: string, value: unknown): unknown {
  return value instanceof Map || value instanceof Set ? [...value] : value;
}

function show(value: unknown): string {
  if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
  try {
    return JSON.stringify(value, listCollections);
  } catch {
    // A cycle or a BigInt is no reason to fail the call.
    return Object.prototype.toString.call(value);
  }
}

const writer =
  (level: "debug" | "info" | "warn" | "error") =>
  (...values: unknown[]): void => {
    link.imports?.log.write(level, values.map(show).join(" ").toWellFormed());
  };

/** Messages for the call's record, never for the model. `console` writes here too. */
export const log = {
  debug: writer("debug"),
  info: writer("info"),
  warn: writer("warn"),
  error: writer("error"),
};
