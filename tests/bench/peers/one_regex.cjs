// The hook that people write first: one regular expression, under Node.

const danger = /git +reset +--hard|git +push.* (-f|--force)( |$)|rm +-(rf|fr) +[/~]/;
const event = JSON.parse(require("node:fs").readFileSync(0, "utf8"));

if (danger.test(event.tool_input?.command ?? "")) {
  process.stderr.write("destructive");
  process.exitCode = 2;
}
