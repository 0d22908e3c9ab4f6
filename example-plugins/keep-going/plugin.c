/* An agent that was left to work alone should not end with "Shall I continue?".
 * The `phrases` of the config, if there are any, replace the ones below. */

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "hookbox.h"

static const char *USUAL[] = {
    "shall I continue",  "shall I proceed",    "should I continue", "should I proceed",
    "like me to continue", "like me to proceed", "want me to continue", "want me to proceed",
};

static hb_strings phrases = {USUAL, sizeof USUAL / sizeof *USUAL};

hb_status hb_init(const char *config) {
    const char *custom = hb_json_get(config, "phrases");
    if (!custom)
        return hb_ok();
    phrases = hb_json_items(custom);
    for (size_t at = 0; at < phrases.count; at++) {
        phrases.items[at] = hb_json_text(phrases.items[at]);
        if (!phrases.items[at] || !*phrases.items[at])
            return hb_fail("phrase %zu is not a text, or is empty", at + 1);
    }
    return phrases.count > 0 ? hb_ok() : hb_fail("`phrases` must be a list of texts");
}

/* The last line that is not blank. A question further up has been answered. */
static const char *last_line(const char *text) {
    const char *at = text + strlen(text);
    while (at > text && isspace((unsigned char)at[-1]))
        at--;
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

static bool asks_to_go_on(const char *line) {
    for (size_t at = 0; at < phrases.count; at++) {
        size_t length = strlen(phrases.items[at]);
        for (const char *start = line; *start; start++)
            if (strncasecmp(start, phrases.items[at], length) == 0)
                return true;
    }
    return false;
}

hb_decision hb_stop_hook(bool active) {
    const char *message = hb_message();
    if (active || !message || !asks_to_go_on(last_line(message)))
        return hb_stop();
    return hb_continue("Go on with what the user asked for.",
                       "If the next step is beyond that, or cannot be undone, stop and ask again.");
}
