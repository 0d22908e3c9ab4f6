#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hookbox.h"

static const char *const STAGES[] = {
    "input",       "output",      "tool_input", "tool_output", "permission_request",
    "pre_compact", "post_compact"};
static const char *const BOUNDARIES[] = {
    "session_start",  "session_shutdown", "before_provider_turn", "provider_request",
    "input_assembly", "prompt_build",     "context",              "tool_call",
    "tool_result",    "retry",            "compaction_request",   "compaction"};
static const char *const TRIGGERS[] = {"session_start", "subagent_start", "first_turn", "on_input",
                                       "every_turn"};

static const char *greeting;

hb_status hb_init(const char *config) {
    greeting = hb_json_text(hb_json_get(config, "greeting"));
    return greeting ? hb_ok() : hb_fail("there is no greeting");
}

static bool ordered(const char *order) {
    static hb_strings texts;
    if (!texts.items)
        texts = hb_texts();
    return texts.count > 0 && strcmp(texts.items[0], order) == 0;
}

static const char *or_else(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

static const char *join(hb_strings strings, const char *separator) {
    const char *joined = "";
    for (size_t at = 0; at < strings.count; at++)
        joined = hb_format("%s%s%s", joined, at ? separator : "", strings.items[at]);
    return joined;
}

static const char *count(void) {
    hb_state_set("zähler", hb_format("%s✓", or_else(hb_state_get("zähler"), "")));
    hb_state_set("a", "");
    hb_state_set("gone", "soon");
    hb_state_delete("gone");
    return hb_format("%s %s", join(hb_state_keys(), ","), hb_state_get("zähler"));
}

static hb_verdict copy_file(void) {
    FILE *in = fopen(hb_format("%s/in.txt", hb_project()), "r");
    FILE *out = fopen(hb_format("%s/out.txt", hb_project()), "w");
    if (!out)
        return hb_fail("cannot write out.txt");
    if (!in)
        fputs("missing", out);
    for (int byte; in && (byte = fgetc(in)) != EOF;)
        fputc(byte, out);
    fclose(out);
    return hb_block(or_else(getenv("PATH"), "-"));
}

hb_verdict hb_guardrail(hb_stage stage) {
    const char *reason = hb_format("%s %s", greeting, STAGES[stage]);
    if (ordered("throw in guardrail"))
        return hb_fail("bööm");
    if (ordered("block"))
        return hb_block(reason);
    if (ordered("tripwire"))
        return hb_tripwire(reason);
    if (ordered("interrupt"))
        return hb_interrupt(reason);
    if (ordered("approve"))
        return hb_approve();
    if (ordered("count"))
        return hb_block(count());
    if (ordered("count and throw"))
        return hb_fail("%s", count());
    if (ordered("config"))
        return hb_block(hb_config());
    if (ordered("files"))
        return copy_file();
    if (ordered("history")) {
        hb_messages messages = hb_history(2);
        const char *all = "";
        for (size_t at = 0; at < messages.count; at++)
            all = hb_format("%s%s: %s;", all, messages.items[at].role, messages.items[at].text);
        return hb_block(all);
    }
    if (ordered("log")) {
        hb_log(HB_DEBUG, "één");
        hb_log(HB_INFO, "two");
        hb_log(HB_WARN, "three");
        hb_log(HB_ERROR, "%s", "four");
    }
    return hb_allow();
}

static const char *redact(const char *text) {
    const char *found = strstr(text, "sécret");
    return found ? hb_format("%.*s🔒%s", (int)(found - text), text, found + strlen("sécret")) : NULL;
}

hb_change hb_middleware(hb_boundary boundary) {
    if (ordered("throw in middleware"))
        return hb_fail("bööm");
    if (ordered("command"))
        return hb_replace_command(hb_format("echo %s", greeting));
    if (ordered("value"))
        return hb_replace_value(hb_format("{\"boundary\":\"%s\",\"greeting\":%s}",
                                          BOUNDARIES[boundary], hb_json_quote(greeting)));
    return hb_replace_texts(redact);
}

hb_injection hb_injector(hb_trigger trigger) {
    if (ordered("throw in injector"))
        return hb_fail("bööm");
    hb_injection injection = hb_inject();
    hb_add_instruction(injection, greeting);
    hb_add_instruction(injection, TRIGGERS[trigger]);
    return hb_add_block(injection, "nötes", "日本語");
}

hb_decision hb_stop_hook(bool active) {
    if (ordered("throw in stop hook"))
        return hb_fail("bööm");
    if (ordered("continue"))
        return active ? hb_continue("again", NULL) : hb_continue("first", greeting);
    return ordered("halt") ? hb_halt(greeting) : hb_stop();
}

static void describe(const char *name, const char *part) {
    hb_log(HB_INFO, "%s=%s", name, or_else(part, "-"));
}

hb_status hb_observer(void) {
    if (ordered("throw in observer"))
        return hb_fail("bööm");
    if (!hb_field("/describe"))
        return hb_ok();
    hb_strings written = hb_paths_written();
    for (size_t at = 0; at < written.count; at++)
        written.items[at] = hb_format("%s:%s", written.items[at], or_else(hb_written_text(at), "-"));
    describe("name", hb_event_name());
    describe("agent", hb_agent());
    describe("session", hb_session());
    describe("cwd", hb_cwd());
    describe("project", hb_project());
    describe("home", hb_home());
    describe("json", hb_event_json());
    describe("field", hb_json_items(hb_field("/describe")).items[0]);
    describe("value", hb_value());
    describe("texts", join(hb_texts(), "|"));
    describe("message", hb_message());
    describe("tool", hb_tool());
    describe("command", hb_command());
    describe("read", join(hb_paths_read(), "|"));
    describe("written", join(written, "|"));
    describe("url", hb_url());
    describe("mcp", hb_mcp_server() ? hb_format("%s/%s", hb_mcp_server(), hb_mcp_tool()) : NULL);
    describe("failed", hb_tool_failed() ? "true" : "false");
    return hb_ok();
}
