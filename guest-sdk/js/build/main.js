/**
 * The JavaScript half of `hookbox build`, run in the plugin's folder:
 *
 *     node main.js survey SOURCE SDK STAGE      writes STAGE/survey.json
 *     node main.js compile SOURCE SDK STAGE     reads STAGE/wit, writes STAGE/plugin.wasm
 */

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";

import { bundle, explain, survey } from "./bundle.js";

const [step, source = "", sdk = "", stage = ""] = process.argv.slice(2);

/** @param {Awaited<ReturnType<typeof survey>>} plugin */
async function report({ handlers, history }) {
  const exports = handlers.map(([name]) => (name === "stopHook" ? "stop_hook" : name));
  await writeFile(join(stage, "survey.json"), JSON.stringify({ exports, history }));
}

/** @param {Awaited<ReturnType<typeof survey>>} plugin */
async function compile(plugin) {
  process.stderr.write(plugin.warnings);
  const world = await readFile(join(stage, "wit", "world.wit"), "utf8");
  const imports = [...world.matchAll(/import (\S+\/(\w+)@[\d.]+);/g)].map(
    ([, id = "", name = ""]) => /** @type {[string, string]} */ ([name, id]),
  );
  const { code, places } = await bundle(source, sdk, plugin, imports);
  const { componentize } = await import("componentize-qjs");
  try {
    const options = { witPath: join(stage, "wit"), world: "guest", jsSource: code, sync: true };
    await writeFile(join(stage, "plugin.wasm"), (await componentize(options)).component);
  } catch (error) {
    // Top-level code has thrown, and its stack points into the bundle.
    const stack = error instanceof Error ? error.message : String(error);
    const mapped = stack.replaceAll(/^.*user\.js:(\d+):(\d+).*\n?/gm, (_, line, column) => {
      const found = places[Number(line) - 1]?.findLast(([at]) => at < Number(column));
      return found?.[1] ? `    at ${found[1]}\n` : "";
    });
    throw new Error(mapped.replace(/^.*module evaluation: /, "top-level code threw "), {
      cause: error,
    });
  }
}

try {
  await (step === "survey" ? report : compile)(await survey(source, sdk));
} catch (error) {
  const { errors, message } = /** @type {Partial<import("esbuild").BuildFailure>} */ (error);
  process.stderr.write(errors ? explain(errors, "error") : `${String(message)}\n`);
  process.exitCode = 1;
}
