import { replaceTexts } from "hookbox";
import stripAnsi from "strip-ansi";

/** How many identical lines in a row are worth folding. */
let minRepeats = 5;

/** @type {import("hookbox").Init} */
export function init({ min_repeats = minRepeats, ...others }) {
  const [unknown] = Object.keys(others);
  if (unknown) throw new Error(`unknown key \`${unknown}\`; the only one is \`min_repeats\``);
  if (typeof min_repeats !== "number" || min_repeats < 2) {
    throw new Error("`min_repeats` must be a number, 2 or more");
  }
  minRepeats = min_repeats;
}

/**
 * A progress bar redraws its line after each carriage return. Only the last drawing matters.
 *
 * @param {string} line
 */
const lastDrawing = (line) => (line.includes("\r") ? line.replace(/^[^]*\r(?=[^\r])/, "") : line);

/** @param {string} output */
function tidy(output) {
  const lines = stripAnsi(output).split("\n").map(lastDrawing);
  const kept = [];
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    while (lines[end] === lines[start]) end++;
    if (end - start < minRepeats) kept.push(...lines.slice(start, end));
    else kept.push(lines[start], `[the line above appears ${String(end - start)} times]`);
  }
  return kept.join("\n");
}

/** @type {import("hookbox").Middleware} */
export function middleware(event) {
  return replaceTexts(event, tidy);
}
