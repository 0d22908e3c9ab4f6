#!/usr/bin/env node
// Saves the last answer of a session, and recalls it when the next one starts.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");

const event = JSON.parse(readFileSync(0, "utf8"));
const memory = `${process.env.HOOKBOX_DATA}/last.txt`;
if (event.hook_event_name === "Stop") {
  const lines = readFileSync(event.transcript_path, "utf8").trim().split("\n");
  writeFileSync(memory, JSON.parse(lines.at(-1)).text);
} else if (existsSync(memory)) {
  process.stdout.write(`Last time: ${readFileSync(memory, "utf8")}`);
}
