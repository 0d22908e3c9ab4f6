/* What the SDK's own files share. Not part of the API. */

#ifndef HOOKBOX_INTERNAL_H
#define HOOKBOX_INTERNAL_H

#include <stdarg.h>

#include "guest.h"
#include "hookbox.h"

/* U+FFFD, which stands for what a C string cannot hold. */
#define HB_REPLACEMENT "\xEF\xBF\xBD"

/* Zeroed memory. Traps when there is none, which fails the call. */
void *hb_alloc(size_t size);
/* Makes room for one more item in an array that holds `count` and was grown only by this. */
void *hb_grow(void *items, size_t count, size_t size);
char *hb_vformat(const char *format, va_list arguments);
/* A copy of `text` that the bindings may free. NULL counts as empty. */
guest_string_t hb_lower(const char *text);
/* Consumes a string from the host. */
const char *hb_lift(guest_string_t string);

#endif
