/** The types of the functions that a plugin exports. */

import type { Change, Decision, Injection, Verdict } from "./answers.ts";
import type { Event, Json } from "./event.ts";

/** What a guardrail is judging. */
export type Stage =
  | "input"
  | "output"
  | "tool_input"
  | "tool_output"
  | "permission_request"
  | "pre_compact"
  | "post_compact";

/** Where in the agent's loop a middleware's payload is. */
export type Boundary =
  | "session_start"
  | "session_shutdown"
  | "before_provider_turn"
  | "provider_request"
  | "input_assembly"
  | "prompt_build"
  | "context"
  | "tool_call"
  | "tool_result"
  | "retry"
  | "compaction_request"
  | "compaction";

/** Why an injector is called. */
export type Trigger = "session_start" | "subagent_start" | "first_turn" | "on_input" | "every_turn";

/** `init`: prepares the plugin from its `config` table. Throw to refuse the table. */
export type Init<Config = Record<string, Json>> = (config: Config) => void;

/** `guardrail`: judges a value, after every rewrite. */
export type Guardrail = (event: Event, stage: Stage) => Verdict | undefined;

/** `middleware`: changes a payload. */
export type Middleware = (event: Event, boundary: Boundary) => Change | undefined;

/** `injector`: puts text in front of the model. A string is one instruction. */
export type Injector = (event: Event, trigger: Trigger) => Injection | string | undefined;

/** `stopHook`: decides whether a turn may end. `active` is true once a hook has continued it. */
export type StopHook = (event: Event, active: boolean) => Decision | undefined;

/** `observer`: watches events. It can neither delay nor fail a run. */
export type Observer = (event: Event) => void;
