/** Text files under granted folders. */

import { type Descriptor, host, text } from "./host.ts";

const CHUNK = 65536n;

/** WASI's code for a failure, or else its message. */
function codeOf(error: unknown): string {
  const { payload, message } = error as { payload?: string; message?: string };
  return payload ?? message ?? String(error);
}

/** Opens `path` through the innermost granted folder that holds it. */
function open(path: string, write: boolean): Descriptor {
  if (!path.startsWith("/"))
    throw new Error("the path must be absolute; start it with event.project");
  const [granted] = host()
    .preopens.getDirectories()
    .map(([folder, name]) => ({ folder, prefix: name.replace(/\/?$/, "/") }))
    .filter(({ prefix }) => path.startsWith(prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  if (!granted) throw new Error("no grant covers it");
  return granted.folder.openAt(
    { symlinkFollow: true },
    text(path.slice(granted.prefix.length), "a path"),
    { create: write, truncate: write },
    { read: !write, write },
  );
}

/** The text of the file at an absolute path, if it exists. Needs a `read=PATH` grant. */
export function readFile(path: string): string | undefined {
  try {
    const file = open(path, false);
    const bytes = new ArrayBuffer(0, { maxByteLength: 2 ** 30 });
    for (;;) {
      const offset = bytes.byteLength;
      const [chunk, ended] = file.read(CHUNK, BigInt(offset));
      bytes.resize(offset + chunk.length);
      new Uint8Array(bytes).set(chunk, offset);
      if (ended) return new TextDecoder().decode(new Uint8Array(bytes));
    }
  } catch (cause) {
    if (codeOf(cause) === "no-entry") return undefined;
    throw new Error(`cannot read ${path}: ${codeOf(cause)}`, { cause });
  }
}

/** Creates or replaces the file at an absolute path. Needs a `write=PATH` grant. */
export function writeFile(path: string, content: string): void {
  const bytes = new TextEncoder().encode(text(content, "a file's content"));
  try {
    const file = open(path, true);
    for (let offset = 0n; offset < bytes.length;) {
      offset += file.write(bytes.subarray(Number(offset), Number(offset + CHUNK)), offset);
    }
  } catch (cause) {
    throw new Error(`cannot write ${path}: ${codeOf(cause)}`, { cause });
  }
}
