/** Bundles a plugin with its dependencies and the SDK, on esbuild. */

import { SourceMap, isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { build, formatMessagesSync } from "esbuild";

const TOOLS = dirname(fileURLToPath(import.meta.url));

/** What a plugin may export, and the interface that each becomes. */
const INTERFACES = {
  init: "lifecycle",
  guardrail: "guardrail",
  middleware: "middleware",
  injector: "injector",
  stopHook: "stopHook",
  observer: "observer",
};

/** Web globals that QuickJS lacks. Each is bundled only if the code names it. */
const POLYFILLS = [
  { named: /\bURL(SearchParams)?\b/, module: "core-js/stable/url" },
  { named: /\bstructuredClone\b/, module: "core-js/stable/structured-clone" },
  { named: /\bText(En|De)coder\b/, module: "fast-text-encoding" },
];

/** @param {string} name */
const tool = (name) => join(TOOLS, "node_modules", name);

/** @param {string} path */
const quoted = (path) => JSON.stringify(path);

/**
 * @param {string} sdk
 * @returns {import("esbuild").BuildOptions & { write: false, metafile: true }}
 */
const options = (sdk) => ({
  bundle: true,
  write: false,
  metafile: true,
  outfile: "bundle.js",
  format: "esm",
  target: "es2023",
  platform: "browser",
  legalComments: "none",
  logLevel: "silent",
  external: ["hookbox:*", "wasi:*"],
  define: { global: "globalThis" },
  alias: {
    hookbox: join(sdk, "index.ts"),
    path: tool("path-browserify"),
    "node:path": tool("path-browserify"),
  },
});

/**
 * esbuild's messages as text, with advice that fits a plugin in place of its own.
 *
 * @param {import("esbuild").Message[]} messages
 * @param {"error" | "warning"} kind
 */
export function explain(messages, kind) {
  const advised = messages.map((message) => {
    const missing = /^Could not resolve "([^.].*)"/.exec(message.text)?.[1];
    if (!missing) return message;
    const text = isBuiltin(missing)
      ? 'A plugin runs on QuickJS, not Node. For granted files, import readFile from "hookbox".'
      : "Add the package with `npm install`.";
    return { ...message, notes: [{ text }] };
  });
  return formatMessagesSync(advised, { kind }).join("");
}

/**
 * What the plugin at `source` exports and needs.
 *
 * @param {string} source
 * @param {string} sdk
 */
export async function survey(source, sdk) {
  const { metafile, outputFiles, warnings } = await build({
    ...options(sdk),
    entryPoints: [source],
    minifyWhitespace: true,
  });
  const output = metafile.outputs["bundle.js"];
  if (output?.exports.includes("stop_hook")) {
    throw new Error("`stop_hook` is the table in plugin.toml; export the function as `stopHook`");
  }
  const code = outputFiles[0]?.text ?? "";
  return {
    warnings: explain(warnings, "warning"),
    handlers: Object.entries(INTERFACES).filter(([name]) => output?.exports.includes(name)),
    history: Boolean(output?.inputs[relative(".", join(sdk, "history.ts"))]?.bytesInOutput),
    polyfills: POLYFILLS.filter(({ named }) => named.test(code)).map(({ module }) => tool(module)),
  };
}

/**
 * The whole program of the component, and where each part of it came from.
 *
 * @param {string} source
 * @param {string} sdk
 * @param {Awaited<ReturnType<typeof survey>>} plugin
 * @param {[string, string][]} imports The SDK's name for each imported interface, and its own.
 */
export async function bundle(source, sdk, plugin, imports) {
  const entry = [
    ...imports.map(([name, id]) => `import ${name} from ${quoted(id)};`),
    ...[join(sdk, "console.ts"), ...plugin.polyfills].map((path) => `import ${quoted(path)};`),
    `import * as wrap from ${quoted(join(sdk, "exports.ts"))};`,
    `import * as plugin from ${quoted(resolve(source))};`,
    `const imports = { ${imports.map(([name]) => name).join(", ")} };`,
    ...plugin.handlers.map(([name]) => `wrap.requireFunction("${name}", plugin.${name});`),
    ...plugin.handlers.map(
      ([name, exported]) => `export const ${exported} = wrap.${name}(plugin.${name}, imports);`,
    ),
  ];
  const { outputFiles } = await build({
    ...options(sdk),
    stdin: { contents: entry.join("\n"), resolveDir: "." },
    sourcemap: "external",
    sourcesContent: false,
    // Leaves out esbuild's comments, which would name this machine's folders.
    minifyWhitespace: true,
    lineLimit: 200,
  });
  const [map = "", code = ""] = [".map", ".js"].map(
    (suffix) => outputFiles.find(({ path }) => path.endsWith(suffix))?.text,
  );
  const hidden = ["<stdin>", relative(".", sdk), relative(".", TOOLS)];
  const places = placesOf(code, map, hidden);
  const lines = places.map((line) => JSON.stringify(line));
  const table = `function hookboxPlaces() { return ${JSON.stringify(lines)}; }`;
  return { code: `${code}\n${table}\n`, places };
}

/**
 * Reduces a source map to what `whereIn` needs.
 *
 * @param {string} code
 * @param {string} json
 * @param {string[]} hidden Prefixes of sources that are not the author's concern.
 * @returns {import("../src/places.ts").Places[]}
 */
function placesOf(code, json, hidden) {
  /** @type {unknown} */
  const payload = JSON.parse(json);
  const map = new SourceMap(/** @type {import("node:module").SourceMapPayload} */ (payload));
  return code.split("\n").map((text, line) => {
    /** @type {[number, string][]} */
    const changes = [];
    for (let column = 0; column < text.length; column++) {
      const entry = map.findEntry(line, column);
      const file = "originalSource" in entry ? decodeURI(entry.originalSource) : "";
      const shown = "originalLine" in entry && !hidden.some((prefix) => file.startsWith(prefix));
      const place = shown ? `${file}:${String(entry.originalLine + 1)}` : "";
      if (place !== (changes.at(-1)?.[1] ?? "")) changes.push([column, place]);
    }
    return changes;
  });
}
