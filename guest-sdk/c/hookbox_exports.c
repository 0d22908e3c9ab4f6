/* Answers, and the exports that hand them to the host. The build defines
 * HOOKBOX_<FAMILY> for each handler that the plugin has. */

#include "hookbox_internal.h"

/* The generated names of exported types, functions and tags. */
#define WIT(name) exports_hookbox_plugin_##name
#define TAG(name) EXPORTS_HOOKBOX_PLUGIN_##name

/* Moves an answer to the heap. The bindings free the strings inside it. */
#define BOXED(type, ...)                                                                           \
    __builtin_memcpy(hb_alloc(sizeof(struct type)), &(struct type){__VA_ARGS__},                   \
                     sizeof(struct type))

static const char *failure;

void *hb_fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    failure = hb_format("%s at %s:%d", hb_vformat(format, arguments), file, line);
    va_end(arguments);
    return NULL;
}

/* Whether a handler answered. If it did not, sets the call's error. */
static bool answered(const void *answer, guest_string_t *error) {
    if (!answer)
        *error = hb_lower(failure ? failure : "the handler returned NULL instead of an answer");
    return answer != NULL;
}

struct hb_status {
    bool ok;
};

hb_status hb_ok(void) {
    static struct hb_status ok = {true};
    return &ok;
}

#ifdef HOOKBOX_INIT
bool WIT(lifecycle_init)(guest_string_t *config, guest_string_t *error) {
    return answered(hb_init(hb_lift(*config)), error);
}
#endif

#ifdef HOOKBOX_OBSERVER
bool WIT(observer_observe)(guest_string_t *error) { return answered(hb_observer(), error); }
#endif

#ifdef HOOKBOX_GUARDRAIL
struct hb_verdict {
    WIT(guardrail_verdict_t) wit;
};

hb_verdict hb_allow(void) { return BOXED(hb_verdict, {.tag = TAG(GUARDRAIL_VERDICT_ALLOW)}); }

hb_verdict hb_block(const char *reason) {
    return BOXED(hb_verdict, {TAG(GUARDRAIL_VERDICT_BLOCK), {.block = hb_lower(reason)}});
}

hb_verdict hb_tripwire(const char *reason) {
    return BOXED(hb_verdict, {TAG(GUARDRAIL_VERDICT_TRIPWIRE), {.tripwire = hb_lower(reason)}});
}

hb_verdict hb_interrupt(const char *reason) {
    return BOXED(hb_verdict, {TAG(GUARDRAIL_VERDICT_INTERRUPT), {.interrupt = hb_lower(reason)}});
}

hb_verdict hb_approve(void) { return BOXED(hb_verdict, {.tag = TAG(GUARDRAIL_VERDICT_APPROVE)}); }

bool WIT(guardrail_check)(WIT(guardrail_stage_t) stage, WIT(guardrail_verdict_t) *answer,
                          guest_string_t *error) {
    hb_verdict verdict = hb_guardrail(stage);
    if (verdict)
        *answer = verdict->wit;
    return answered(verdict, error);
}
#endif

#ifdef HOOKBOX_MIDDLEWARE
struct hb_change {
    WIT(middleware_change_t) wit;
};

hb_change hb_keep(void) { return BOXED(hb_change, {.tag = TAG(MIDDLEWARE_CHANGE_KEEP)}); }

hb_change hb_replace_value(const char *json) {
    return BOXED(hb_change, {TAG(MIDDLEWARE_CHANGE_VALUE), {.value = hb_lower(json)}});
}

hb_change hb_replace_command(const char *command) {
    return BOXED(hb_change, {TAG(MIDDLEWARE_CHANGE_COMMAND), {.command = hb_lower(command)}});
}

hb_change hb_replace_texts(const char *(*edit)(const char *text)) {
    hb_strings texts = hb_texts();
    WIT(middleware_list_text_edit_t) edits = {hb_alloc(texts.count * sizeof *edits.ptr), 0};
    for (size_t index = 0; index < texts.count; index++) {
        const char *text = edit(texts.items[index]);
        if (text)
            edits.ptr[edits.len++] = (WIT(middleware_text_edit_t)){index, hb_lower(text)};
    }
    if (edits.len == 0)
        return hb_keep();
    return BOXED(hb_change, {TAG(MIDDLEWARE_CHANGE_TEXTS), {.texts = edits}});
}

bool WIT(middleware_transform)(WIT(middleware_boundary_t) boundary,
                               WIT(middleware_change_t) *answer, guest_string_t *error) {
    hb_change change = hb_middleware(boundary);
    if (change)
        *answer = change->wit;
    return answered(change, error);
}
#endif

#ifdef HOOKBOX_INJECTOR
struct hb_injection {
    WIT(injector_injection_t) wit;
};

hb_injection hb_inject(void) { return hb_alloc(sizeof(struct hb_injection)); }

hb_injection hb_add_instruction(hb_injection injection, const char *text) {
    guest_list_string_t *list = &injection->wit.instructions;
    list->ptr = hb_grow(list->ptr, list->len, sizeof *list->ptr);
    list->ptr[list->len++] = hb_lower(text);
    return injection;
}

hb_injection hb_add_block(hb_injection injection, const char *title, const char *text) {
    WIT(injector_list_context_block_t) *list = &injection->wit.blocks;
    list->ptr = hb_grow(list->ptr, list->len, sizeof *list->ptr);
    list->ptr[list->len++] = (WIT(injector_context_block_t)){hb_lower(title), hb_lower(text)};
    return injection;
}

bool WIT(injector_inject)(WIT(injector_trigger_t) trigger, WIT(injector_injection_t) *answer,
                          guest_string_t *error) {
    hb_injection injection = hb_injector(trigger);
    if (injection)
        *answer = injection->wit;
    return answered(injection, error);
}
#endif

#ifdef HOOKBOX_STOP_HOOK
struct hb_decision {
    WIT(stop_hook_decision_t) wit;
};

hb_decision hb_stop(void) { return BOXED(hb_decision, {.tag = TAG(STOP_HOOK_DECISION_STOP)}); }

hb_decision hb_continue(const char *reason, const char *steer) {
    WIT(stop_hook_continuation_t) next = {hb_lower(reason), {steer != NULL, hb_lower(steer)}};
    return BOXED(hb_decision, {TAG(STOP_HOOK_DECISION_CONTINUE), {.continue_ = next}});
}

hb_decision hb_halt(const char *reason) {
    return BOXED(hb_decision, {TAG(STOP_HOOK_DECISION_HALT), {.halt = hb_lower(reason)}});
}

bool WIT(stop_hook_decide)(bool active, WIT(stop_hook_decision_t) *answer, guest_string_t *error) {
    hb_decision decision = hb_stop_hook(active);
    if (decision)
        *answer = decision->wit;
    return answered(decision, error);
}
#endif
