/**
 * Write hookbox plugins in JavaScript or TypeScript.
 *
 * A plugin is a module that exports any of `guardrail`, `middleware`,
 * `injector`, `stopHook` and `observer`, and optionally `init`. Each is
 * synchronous. One that returns nothing has no objection and changes nothing;
 * one that throws has failed, and a failed guardrail blocks.
 *
 * ```js
 * import { block } from "hookbox";
 *
 * export function guardrail(event) {
 *   if (event.command?.includes("npm publish")) return block("Release from CI.");
 * }
 * ```
 */

export * from "./answers.ts";
export type { Event, Json, McpTool } from "./event.ts";
export * from "./files.ts";
export type * from "./handlers.ts";
export * from "./history.ts";
export * from "./services.ts";
