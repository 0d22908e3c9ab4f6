/* Memory, formatting, and strings on their way to and from the host. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hookbox_internal.h"

static void *or_trap(void *memory) {
    if (!memory)
        __builtin_trap();
    return memory;
}

void *hb_alloc(size_t size) { return or_trap(calloc(1, size ? size : 1)); }

void *hb_grow(void *items, size_t count, size_t size) {
    bool full = (count & (count - 1)) == 0;
    return full ? or_trap(realloc(items, (count ? count * 2 : 1) * size)) : items;
}

char *hb_vformat(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = hb_alloc(size);
    vsnprintf(text, size, format, arguments);
    return text;
}

const char *hb_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = hb_vformat(format, arguments);
    va_end(arguments);
    return text;
}

guest_string_t hb_lower(const char *text) {
    char *copy = or_trap(strdup(text ? text : ""));
    return (guest_string_t){(uint8_t *)copy, strlen(copy)};
}

const char *hb_lift(guest_string_t string) {
    if (string.len == 0)
        return "";
    char *text = or_trap(realloc(string.ptr, string.len + 1));
    text[string.len] = '\0';
    if (strlen(text) == string.len)
        return text;

    char *mended = hb_alloc(string.len * strlen(HB_REPLACEMENT) + 1);
    char *end = mended;
    for (size_t at = 0; at < string.len; at++) {
        if (text[at])
            *end++ = text[at];
        else
            end = stpcpy(end, HB_REPLACEMENT);
    }
    free(text);
    return mended;
}
