/* Write hookbox plugins in C.
 *
 * A plugin defines any of hb_guardrail, hb_middleware, hb_injector,
 * hb_stop_hook and hb_observer, and optionally hb_init:
 *
 *     hb_verdict hb_guardrail(hb_stage stage) {
 *         const char *command = hb_command();
 *         if (command && strstr(command, "npm publish"))
 *             return hb_block("Release from CI.");
 *         return hb_allow();
 *     }
 *
 * Every call runs on a fresh instance, so nothing that this SDK returns needs
 * to be freed. Strings are UTF-8 and end in NUL; a NUL inside an event's text
 * arrives as U+FFFD, so that it cannot hide what follows it. */

#ifndef HOOKBOX_H
#define HOOKBOX_H

#include <stdbool.h>
#include <stddef.h>

/* Marks a function that formats its arguments as printf does. */
#define HB_FORMAT(at) __attribute__((format(printf, at, at + 1)))
/* Marks an answer, which does nothing unless the handler returns it. */
#define HB_ANSWER __attribute__((warn_unused_result))

/* ---- Handlers ---- */

/* What a guardrail is judging. */
typedef enum {
    HB_STAGE_INPUT,
    HB_STAGE_OUTPUT,
    HB_STAGE_TOOL_INPUT,
    HB_STAGE_TOOL_OUTPUT,
    HB_STAGE_PERMISSION_REQUEST,
    HB_STAGE_PRE_COMPACT,
    HB_STAGE_POST_COMPACT,
} hb_stage;

/* Where in the agent's loop a middleware's payload is. */
typedef enum {
    HB_BOUNDARY_SESSION_START,
    HB_BOUNDARY_SESSION_SHUTDOWN,
    HB_BOUNDARY_BEFORE_PROVIDER_TURN,
    HB_BOUNDARY_PROVIDER_REQUEST,
    HB_BOUNDARY_INPUT_ASSEMBLY,
    HB_BOUNDARY_PROMPT_BUILD,
    HB_BOUNDARY_CONTEXT,
    HB_BOUNDARY_TOOL_CALL,
    HB_BOUNDARY_TOOL_RESULT,
    HB_BOUNDARY_RETRY,
    HB_BOUNDARY_COMPACTION_REQUEST,
    HB_BOUNDARY_COMPACTION,
} hb_boundary;

/* Why an injector is called. */
typedef enum {
    HB_TRIGGER_SESSION_START,
    HB_TRIGGER_SUBAGENT_START,
    HB_TRIGGER_FIRST_TURN,
    HB_TRIGGER_ON_INPUT,
    HB_TRIGGER_EVERY_TURN,
} hb_trigger;

/* Each family's answer, made by the functions under "Answers". */
typedef struct hb_status *hb_status;
typedef struct hb_verdict *hb_verdict;
typedef struct hb_change *hb_change;
typedef struct hb_injection *hb_injection;
typedef struct hb_decision *hb_decision;

/* Runs once, at approval, with the `config` table as JSON. Every call starts
 * from the memory that it leaves. */
hb_status hb_init(const char *config);
/* Judges a value, after every rewrite. */
hb_verdict hb_guardrail(hb_stage stage);
/* Changes a payload. */
hb_change hb_middleware(hb_boundary boundary);
/* Puts text in front of the model. */
hb_injection hb_injector(hb_trigger trigger);
/* Decides whether a turn may end. `active` is true once a hook has continued it. */
hb_decision hb_stop_hook(bool active);
/* Watches events. It can neither delay nor fail a run. */
hb_status hb_observer(void);

/* ---- Answers ---- */

/* Any handler can `return hb_fail(format, ...)`. The call then fails with that
 * message and its place, and a failed guardrail blocks. */
#define hb_fail(...) hb_fail_at(__FILE__, __LINE__, __VA_ARGS__)
HB_ANSWER HB_FORMAT(3) void *hb_fail_at(const char *file, int line, const char *format, ...);

/* hb_init or hb_observer has done its work. */
HB_ANSWER hb_status hb_ok(void);

/* No objection. This approves nothing. */
HB_ANSWER hb_verdict hb_allow(void);
/* Refuses this value; the run goes on. */
HB_ANSWER hb_verdict hb_block(const char *reason);
/* Refuses this value and ends the run. */
HB_ANSWER hb_verdict hb_tripwire(const char *reason);
/* Asks a person. Where nobody can be asked, this blocks. */
HB_ANSWER hb_verdict hb_interrupt(const char *reason);
/* Answers a permission request with yes. Needs the `approve` grant. */
HB_ANSWER hb_verdict hb_approve(void);

/* Leaves the payload as it is. */
HB_ANSWER hb_change hb_keep(void);
/* Replaces hb_value() with JSON. For a tool's input this needs the `rewrite` grant. */
HB_ANSWER hb_change hb_replace_value(const char *json);
/* Replaces the shell command and keeps the other arguments. Needs the `rewrite` grant. */
HB_ANSWER hb_change hb_replace_command(const char *command);
/* Replaces each of hb_texts() for which `edit` returns a text instead of NULL,
 * and keeps the value's shape. */
HB_ANSWER hb_change hb_replace_texts(const char *(*edit)(const char *text));

/* An injection that adds nothing yet. */
HB_ANSWER hb_injection hb_inject(void);
/* Adds a direction for the model, and returns `injection`. */
hb_injection hb_add_instruction(hb_injection injection, const char *text);
/* Adds reference material, and returns `injection`. */
hb_injection hb_add_block(hb_injection injection, const char *title, const char *text);

/* No objection to ending the turn. */
HB_ANSWER hb_decision hb_stop(void);
/* Sends the model back to work. `steer` is a further message, or NULL. */
HB_ANSWER hb_decision hb_continue(const char *reason, const char *steer);
/* Ends the turn whatever other hooks say, with a reason for the user. */
HB_ANSWER hb_decision hb_halt(const char *reason);

/* ---- The event ----
 * Each function copies its part from the host, so keep a large result instead
 * of asking twice. A part that the event lacks is NULL. */

typedef struct {
    const char **items;
    size_t count;
} hb_strings;

/* The event's name, such as `PreToolUse`. New names can appear at any time. */
const char *hb_event_name(void);
/* The agent that sent the event: `claude`, `codex` or an embedder's own name. */
const char *hb_agent(void);
/* The session that the event belongs to. */
const char *hb_session(void);
/* The agent's working directory, which follows the model's `cd`. */
const char *hb_cwd(void);
/* The project's root directory, which the model cannot move. */
const char *hb_project(void);
/* The directory that `~` stands for in the agent's shell. */
const char *hb_home(void);
/* The whole event as JSON in the agent's own shape, with rewrites applied. */
const char *hb_event_json(void);
/* The JSON at an RFC 6901 pointer into the event, such as `/tool_input/url`. */
const char *hb_field(const char *pointer);
/* What is being judged or transformed, as JSON: a prompt, an answer, a tool's input or result. */
const char *hb_value(void);
/* Every non-empty string inside hb_value(), in order, whatever its shape. */
hb_strings hb_texts(void);
/* The prompt, or the model's last message. */
const char *hb_message(void);
/* The tool's name as the agent gives it. */
const char *hb_tool(void);
/* The shell command that the tool runs. */
const char *hb_command(void);
/* The paths that the tool reads: absolute, with `.` and `..` resolved as text. */
hb_strings hb_paths_read(void);
/* The paths that the tool creates, changes or deletes, in the same form. */
hb_strings hb_paths_written(void);
/* The text that the tool adds to that entry of hb_paths_written(). A deleted file has none. */
const char *hb_written_text(size_t index);
/* The URL that the tool fetches. */
const char *hb_url(void);
/* The MCP server that the call goes to. */
const char *hb_mcp_server(void);
/* The tool's name on that server. */
const char *hb_mcp_tool(void);
/* Whether the tool has run and reported an error. Always false for Codex's shell. */
bool hb_tool_failed(void);

/* ---- Configuration, state, history and logging ---- */

/* The plugin's `config` table as a JSON object; `{}` if it has none. */
const char *hb_config(void);

/* A small store, private to this plugin in this session. A failed call changes
 * nothing. A missing key gives NULL, and keys come in sorted order. */
const char *hb_state_get(const char *key);
void hb_state_set(const char *key, const char *value);
void hb_state_delete(const char *key);
hb_strings hb_state_keys(void);

typedef struct {
    /* `user`, `assistant`, `tool` or a role that the embedder defines. */
    const char *role;
    const char *text;
} hb_history_message;

typedef struct {
    const hb_history_message *items;
    size_t count;
} hb_messages;

/* The conversation's last `count` messages, oldest first. Needs the `history` grant. */
hb_messages hb_history(size_t count);

typedef enum { HB_DEBUG, HB_INFO, HB_WARN, HB_ERROR } hb_level;

/* Adds a message to the call's record, never to the model's context. */
HB_FORMAT(2) void hb_log(hb_level level, const char *format, ...);

/* ---- Text and JSON ----
 * The readers take JSON from this SDK, and give NULL for NULL, so they nest:
 * `hb_json_text(hb_json_get(config, "name"))`. */

/* A new string, formatted as by printf. */
HB_FORMAT(1) const char *hb_format(const char *format, ...);
/* The JSON of an object's member, or NULL. */
const char *hb_json_get(const char *json, const char *key);
/* The JSON of each item of an array; none for anything else. */
hb_strings hb_json_items(const char *json);
/* The text of a JSON string, or NULL for anything else. */
const char *hb_json_text(const char *json);
/* `text` as a JSON string, quotes included. */
const char *hb_json_quote(const char *text);

#endif
