#!/usr/bin/env node
// Passes a notification to the session bus.
const { readFileSync } = require("node:fs");
const { connect } = require("node:net");

const { message } = JSON.parse(readFileSync(0, "utf8"));
const bus = connect(process.env.DBUS_SESSION_BUS_ADDRESS.replace("unix:path=", ""));
bus.end(message, () => bus.destroy());
