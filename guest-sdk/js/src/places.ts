/** Turns positions in the bundle back into the author's files and lines. Not part of the API. */

/**
 * The `[column, place]` pairs at which the place changes along one line of the
 * bundle. The place is empty inside the SDK.
 */
export type Places = [number, string][];

/**
 * Each line's `Places` as JSON; the build appends it to the bundle. Parsing them all
 * could take more fuel than a call has.
 */
declare function hookboxPlaces(): string[];

const MAX_FRAMES = 3;

// QuickJS keeps 10 frames by default, which a dependency can fill by itself. This is its most.
Object.assign(Error, { stackTraceLimit: 64 });

/** Such as ` at rules.ts:3, from plugin.ts:8`, for the innermost frames of a QuickJS stack. */
export function whereIn(stack: string): string {
  const lines = hookboxPlaces();
  const placesOn = (line: number) => JSON.parse(lines[line - 1] ?? "[]") as Places;
  const frames = [...stack.matchAll(/user\.js:(\d+):(\d+)/g)]
    .map(([, line, column]) => placesOn(Number(line)).findLast(([at]) => at < Number(column)))
    .flatMap((found) => (found?.[1] ? [found[1]] : []));
  const distinct = [...new Set(frames)];
  // However deep a dependency throws, the author's own line is the one to keep.
  const own = distinct.find((place) => !place.includes("node_modules/"));
  const shown = new Set([...distinct.slice(0, MAX_FRAMES), ...(own ? [own] : [])]);
  return shown.size > 0 ? ` at ${[...shown].join(", from ")}` : "";
}
