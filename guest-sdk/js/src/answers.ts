/** What each family answers. */

import type { Event } from "./event.ts";

/** A guardrail's answer. */
export type Verdict =
  | { readonly kind: "allow" | "approve" }
  | { readonly kind: "block" | "tripwire" | "interrupt"; readonly reason: string };

/** No objection. This approves nothing. */
export const allow = (): Verdict => ({ kind: "allow" });

/** Refuses this value; the run goes on. */
export const block = (reason: string): Verdict => ({ kind: "block", reason });

/** Refuses this value and ends the run. */
export const tripwire = (reason: string): Verdict => ({ kind: "tripwire", reason });

/** Asks a person. Where nobody can be asked, this blocks. */
export const interrupt = (reason: string): Verdict => ({ kind: "interrupt", reason });

/** Answers a permission request with yes. Needs the `approve` grant. */
export const approve = (): Verdict => ({ kind: "approve" });

/** A replacement for the entry of `event.texts` at `index`. */
export interface TextEdit {
  readonly index: number;
  readonly text: string;
}

/** A middleware's answer. */
export type Change =
  | { readonly kind: "keep" }
  | { readonly kind: "value"; readonly value: unknown }
  | { readonly kind: "command"; readonly command: string }
  | { readonly kind: "texts"; readonly edits: readonly TextEdit[] };

/** Leaves the payload as it is. */
export const keep = (): Change => ({ kind: "keep" });

/** Replaces `event.value`. For a tool's input this needs the `rewrite` grant. */
export const replaceValue = (value: unknown): Change => ({ kind: "value", value });

/** Replaces the shell command and keeps the other arguments. Needs the `rewrite` grant. */
export const replaceCommand = (command: string): Change => ({ kind: "command", command });

/** Passes each of `event.texts` through `edit`, and keeps the value's shape. */
export function replaceTexts(event: Event, edit: (text: string) => string): Change {
  const edits = event.texts.flatMap((before, index) => {
    const text = edit(before);
    return text === before ? [] : [{ index, text }];
  });
  return edits.length > 0 ? { kind: "texts", edits } : keep();
}

/** Reference material for the model. */
export interface ContextBlock {
  /** What the text is, such as a file's name. */
  readonly title: string;
  readonly text: string;
}

/** An injector's answer. */
export interface Injection {
  /** Directions for the model. */
  readonly instructions?: readonly string[];
  readonly blocks?: readonly ContextBlock[];
}

/** A stop hook's answer. */
export type Decision =
  | { readonly kind: "stop" }
  | { readonly kind: "continue"; readonly reason: string; readonly steer: string | undefined }
  | { readonly kind: "halt"; readonly reason: string };

/** No objection to ending the turn. */
export const stop = (): Decision => ({ kind: "stop" });

/** Sends the model back to work, saying what is left to do. `steer` is a further message. */
export const continueWith = (reason: string, steer?: string): Decision => ({
  kind: "continue",
  reason,
  steer,
});

/** Ends the turn whatever other hooks say, with a reason for the user. */
export const halt = (reason: string): Decision => ({ kind: "halt", reason });
