#include <string.h>

#include "hookbox.h"

hb_verdict hb_guardrail(hb_stage stage) {
    const char *command = hb_command();
    if (stage == HB_STAGE_TOOL_INPUT && command && strstr(command, "npm publish"))
        return hb_block("Publish from CI.");
    return hb_allow();
}
