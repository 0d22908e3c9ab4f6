/* The event, configuration, state, history and log, over the generated bindings. */

#include <stdlib.h>
#include <string.h>

#include "hookbox_internal.h"

/* Lends `text` to the host for one call. */
#define LEND(text) (&(guest_string_t){(uint8_t *)(text), strlen(text)})

static const char *text(void (*get)(guest_string_t *)) {
    guest_string_t string;
    get(&string);
    return hb_lift(string);
}

static const char *optional(bool (*get)(guest_string_t *)) {
    guest_string_t string;
    return get(&string) ? hb_lift(string) : NULL;
}

static hb_strings strings(void (*get)(guest_list_string_t *)) {
    guest_list_string_t list;
    get(&list);
    const char **items = hb_alloc(list.len * sizeof *items);
    for (size_t at = 0; at < list.len; at++)
        items[at] = hb_lift(list.ptr[at]);
    return (hb_strings){items, list.len};
}

const char *hb_event_name(void) { return text(hookbox_plugin_event_name); }
const char *hb_agent(void) { return text(hookbox_plugin_event_agent); }
const char *hb_session(void) { return text(hookbox_plugin_event_session); }
const char *hb_cwd(void) { return optional(hookbox_plugin_event_cwd); }
const char *hb_project(void) { return optional(hookbox_plugin_event_project); }
const char *hb_home(void) { return optional(hookbox_plugin_event_home); }
const char *hb_event_json(void) { return text(hookbox_plugin_event_json); }
const char *hb_value(void) { return text(hookbox_plugin_event_value); }
hb_strings hb_texts(void) { return strings(hookbox_plugin_event_texts); }
const char *hb_message(void) { return optional(hookbox_plugin_event_message); }
const char *hb_tool(void) { return optional(hookbox_plugin_event_tool); }
const char *hb_command(void) { return optional(hookbox_plugin_event_command); }
hb_strings hb_paths_read(void) { return strings(hookbox_plugin_event_paths_read); }
hb_strings hb_paths_written(void) { return strings(hookbox_plugin_event_paths_written); }
const char *hb_url(void) { return optional(hookbox_plugin_event_url); }
bool hb_tool_failed(void) { return hookbox_plugin_event_tool_failed(); }
const char *hb_config(void) { return text(hookbox_plugin_config_get); }
hb_strings hb_state_keys(void) { return strings(hookbox_plugin_state_keys); }

const char *hb_field(const char *pointer) {
    guest_string_t json;
    return hookbox_plugin_event_field(LEND(pointer), &json) ? hb_lift(json) : NULL;
}

const char *hb_written_text(size_t index) {
    guest_string_t written;
    return hookbox_plugin_event_written_text(index, &written) ? hb_lift(written) : NULL;
}

const char *hb_mcp_server(void) {
    hookbox_plugin_event_mcp_tool_t mcp;
    return hookbox_plugin_event_mcp(&mcp) ? hb_lift(mcp.server) : NULL;
}

const char *hb_mcp_tool(void) {
    hookbox_plugin_event_mcp_tool_t mcp;
    return hookbox_plugin_event_mcp(&mcp) ? hb_lift(mcp.tool) : NULL;
}

const char *hb_state_get(const char *key) {
    guest_string_t value;
    return hookbox_plugin_state_get(LEND(key), &value) ? hb_lift(value) : NULL;
}

void hb_state_set(const char *key, const char *value) {
    hookbox_plugin_state_set(LEND(key), LEND(value));
}

void hb_state_delete(const char *key) { hookbox_plugin_state_delete(LEND(key)); }

void hb_log(hb_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = hb_vformat(format, arguments);
    va_end(arguments);
    hookbox_plugin_log_write(level, LEND(message));
    free(message);
}

#ifdef HOOKBOX_HISTORY
hb_messages hb_history(size_t count) {
    hookbox_plugin_history_list_message_t list;
    hookbox_plugin_history_recent(count, &list);
    hb_history_message *items = hb_alloc(list.len * sizeof *items);
    for (size_t at = 0; at < list.len; at++)
        items[at] = (hb_history_message){hb_lift(list.ptr[at].role), hb_lift(list.ptr[at].text)};
    return (hb_messages){items, list.len};
}
#endif
