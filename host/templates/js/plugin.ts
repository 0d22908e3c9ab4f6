import { type Event, type Verdict, allow, block } from "hookbox";

export function guardrail(event: Event): Verdict {
  if (/\bnpm\s+publish\b/.test(event.command ?? "")) {
    return block("Publish from CI.");
  }
  return allow();
}
