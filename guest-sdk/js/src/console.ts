/** Gives QuickJS a `console`. Loaded before the plugin, whose dependencies may expect one. */

import { log } from "./services.ts";

Object.assign(globalThis, { console: { ...log, log: log.info, trace: log.debug } });
