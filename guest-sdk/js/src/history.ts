/** The conversation. A module of its own, so that the build can tell whether it is used. */

import { host } from "./host.ts";

/** One message of the conversation. */
export interface Message {
  /** `user`, `assistant`, `tool` or a role that the embedder defines. */
  readonly role: string;
  readonly text: string;
}

/** The last `count` messages, oldest first. Needs the `history` grant. */
export function history(count: number): Message[] {
  if (!(count >= 0)) throw new RangeError("the count of messages must be 0 or more");
  return host().history.recent(Math.min(Math.trunc(count), 0xffffffff));
}
