import * as hookbox from "hookbox";

let greeting = "";

export const init: hookbox.Init<{ greeting?: string }> = (config) => {
  if (config.greeting === undefined) throw new Error("there is no greeting");
  greeting = config.greeting;
};

function order(event: hookbox.Event, family: string): string {
  const first = event.texts[0] ?? "";
  if (first === `throw in ${family}`) throw new Error("bööm");
  return first;
}

function count(): string {
  hookbox.state.set("zähler", `${hookbox.state.get("zähler") ?? ""}✓`);
  hookbox.state.set("a", "");
  hookbox.state.set("gone", "soon");
  hookbox.state.delete("gone");
  return `${hookbox.state.keys().join(",")} ${hookbox.state.get("zähler") ?? ""}`;
}

export const guardrail: hookbox.Guardrail = (event, stage) => {
  const reason = `${greeting} ${stage}`;
  switch (order(event, "guardrail")) {
    case "block":
      return hookbox.block(reason);
    case "tripwire":
      return hookbox.tripwire(reason);
    case "interrupt":
      return hookbox.interrupt(reason);
    case "approve":
      return hookbox.approve();
    case "count":
      return hookbox.block(count());
    case "count and throw":
      throw new Error(count());
    case "config":
      return hookbox.block(JSON.stringify(hookbox.config()));
    case "history": {
      const messages = hookbox.history(2);
      return hookbox.block(messages.map(({ role, text }) => `${role}: ${text};`).join(""));
    }
    case "log":
      hookbox.log.debug("één");
      hookbox.log.info("two");
      hookbox.log.warn("three");
      hookbox.log.error("four");
      return undefined;
    case "files": {
      const folder = event.project ?? "";
      hookbox.writeFile(`${folder}/out.txt`, hookbox.readFile(`${folder}/in.txt`) ?? "missing");
      return hookbox.block(hookbox.env("PATH") ?? "-");
    }
    default:
      return hookbox.allow();
  }
};

export const middleware: hookbox.Middleware = (event, boundary) => {
  switch (order(event, "middleware")) {
    case "command":
      return hookbox.replaceCommand(`echo ${greeting}`);
    case "value":
      return hookbox.replaceValue({ boundary, greeting });
    default:
      return hookbox.replaceTexts(event, (text) => text.replace("sécret", "🔒"));
  }
};

export const injector: hookbox.Injector = (event, trigger) => {
  order(event, "injector");
  return { instructions: [greeting, trigger], blocks: [{ title: "nötes", text: "日本語" }] };
};

export const stopHook: hookbox.StopHook = (event, active) => {
  switch (order(event, "stop hook")) {
    case "continue":
      return active ? hookbox.continueWith("again") : hookbox.continueWith("first", greeting);
    case "halt":
      return hookbox.halt(greeting);
    default:
      return hookbox.stop();
  }
};

export const observer: hookbox.Observer = (event) => {
  order(event, "observer");
  if (event.field("/describe") === undefined) return;
  const parts = {
    name: event.name,
    agent: event.agent,
    session: event.session,
    cwd: event.cwd,
    project: event.project,
    home: event.home,
    json: JSON.stringify(event.json),
    field: JSON.stringify(event.field("/describe/0")),
    value: JSON.stringify(event.value),
    texts: event.texts.join("|"),
    message: event.message,
    tool: event.tool,
    command: event.command,
    read: event.pathsRead.join("|"),
    written: event.pathsWritten.map((p, at) => `${p}:${event.writtenText(at) ?? "-"}`).join("|"),
    url: event.url,
    mcp: event.mcp && `${event.mcp.server}/${event.mcp.tool}`,
    failed: String(event.toolFailed),
  };
  for (const [name, part] of Object.entries(parts)) hookbox.log.info(`${name}=${part ?? "-"}`);
};
