/** Turns a plugin's functions into a component's exports. Not part of the API. */

import type { Change, Decision, Injection, Verdict } from "./answers.ts";
import { type Json, lazyEvent } from "./event.ts";
import type * as handlers from "./handlers.ts";
import { type Imports, link, text } from "./host.ts";
import { whereIn } from "./places.ts";

/** A value of a WIT variant. */
interface Variant {
  tag: string;
  val?: unknown;
}

const event = lazyEvent();

const snakeCase = (name: string) => name.replaceAll("-", "_");

function describe(error: unknown): string {
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  return String(error) + whereIn(stack);
}

/** Wraps the export called `name`, so that whatever goes wrong reaches the host as text. */
function exported<Argument, Answer>(
  name: string,
  imports: Imports,
  call: (argument: Argument) => Answer,
  lower: (answer: Answer) => unknown,
): (argument: Argument) => unknown {
  return (argument) => {
    link.imports = imports;
    try {
      const answer = call(argument);
      if (answer instanceof Promise) throw new TypeError(`\`${name}\` must not be async`);
      return lower(answer);
    } catch (error) {
      // eslint-disable-next-line @typescript-eslint/only-throw-error -- a WIT `err` is thrown as it is
      throw describe(error).toWellFormed();
    }
  };
}

function wrongAnswer(name: string, answer: unknown, expected: string): TypeError {
  const shown = typeof answer === "object" ? JSON.stringify(answer).slice(0, 80) : typeof answer;
  return new TypeError(`\`${name}\` must return ${expected} or nothing, not ${shown}`);
}

function lowerVerdict(verdict: Verdict | undefined): Variant {
  if (verdict == null) return { tag: "allow" };
  switch (verdict.kind) {
    case "allow":
    case "approve":
      return { tag: verdict.kind };
    case "block":
    case "tripwire":
    case "interrupt":
      return { tag: verdict.kind, val: text(verdict.reason, "a reason") };
    default:
      throw wrongAnswer("guardrail", verdict, "a verdict, such as block(reason),");
  }
}

function lowerChange(change: Change | undefined): Variant {
  if (change == null) return { tag: "keep" };
  switch (change.kind) {
    case "keep":
      return { tag: "keep" };
    case "value":
      return { tag: "value", val: text(JSON.stringify(change.value), "a value's JSON") };
    case "command":
      return { tag: "command", val: text(change.command, "a command") };
    case "texts":
      return {
        tag: "texts",
        val: change.edits.map((edit) => ({ ...edit, text: text(edit.text, "an edited text") })),
      };
    default:
      throw wrongAnswer("middleware", change, "a change, such as replaceCommand(command),");
  }
}

function lowerInjection(answer: Injection | string | undefined): Required<Injection> {
  const injection = typeof answer === "string" ? { instructions: [answer] } : (answer ?? {});
  const { instructions = [], blocks = [], ...unknown }: Injection = injection;
  if (typeof injection !== "object" || Object.keys(unknown).length > 0) {
    throw wrongAnswer("injector", answer, "a string, { instructions, blocks }");
  }
  return {
    instructions: instructions.map((instruction) => text(instruction, "an instruction")),
    blocks: blocks.map((block) => ({
      title: text(block.title, "a block's title"),
      text: text(block.text, "a block's text"),
    })),
  };
}

function lowerDecision(decision: Decision | undefined): Variant {
  if (decision == null) return { tag: "stop" };
  switch (decision.kind) {
    case "stop":
      return { tag: "stop" };
    case "continue": {
      const steer = decision.steer == null ? null : text(decision.steer, "a steer");
      return { tag: "continue", val: { reason: text(decision.reason, "a reason"), steer } };
    }
    case "halt":
      return { tag: "halt", val: text(decision.reason, "a reason") };
    default:
      throw wrongAnswer("stopHook", decision, "a decision, such as continueWith(reason),");
  }
}

const ignore = () => undefined;

/** Runs during the build, which is the better time to fail. */
export function requireFunction(name: string, handler: unknown): void {
  if (typeof handler !== "function") throw new TypeError(`\`${name}\` must be a function`);
}

export function init(handler: (config: Json) => unknown, imports: Imports) {
  const call = (config: string) => handler(JSON.parse(config) as Json);
  return { init: exported("init", imports, call, ignore) };
}

export function guardrail(handler: handlers.Guardrail, imports: Imports) {
  const call = (stage: string) => handler(event, snakeCase(stage) as handlers.Stage);
  return { check: exported("guardrail", imports, call, lowerVerdict) };
}

export function middleware(handler: handlers.Middleware, imports: Imports) {
  const call = (boundary: string) => handler(event, snakeCase(boundary) as handlers.Boundary);
  return { transform: exported("middleware", imports, call, lowerChange) };
}

export function injector(handler: handlers.Injector, imports: Imports) {
  const call = (trigger: string) => handler(event, snakeCase(trigger) as handlers.Trigger);
  return { inject: exported("injector", imports, call, lowerInjection) };
}

export function stopHook(handler: handlers.StopHook, imports: Imports) {
  const call = (active: boolean) => handler(event, active);
  return { decide: exported("stopHook", imports, call, lowerDecision) };
}

export function observer(handler: (seen: typeof event) => unknown, imports: Imports) {
  return { observe: exported("observer", imports, () => handler(event), ignore) };
}
