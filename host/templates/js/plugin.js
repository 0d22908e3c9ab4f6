import { allow, block } from "hookbox";

/** @type {import("hookbox").Guardrail} */
export function guardrail(event) {
  if (/\bnpm\s+publish\b/.test(event.command ?? "")) {
    return block("Publish from CI.");
  }
  return allow();
}
