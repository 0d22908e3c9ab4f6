/* Reads parts of JSON that the host has already checked. Other text gives a
 * meaningless result, but is never read past its end. */

#include <stdlib.h>
#include <string.h>

#include "hookbox_internal.h"

#define SPACE " \t\r\n"

/* Skips white space and the punctuation between values. */
static const char *next_value(const char *at) { return at + strspn(at, SPACE ",:"); }

static const char *end_of_string(const char *at) {
    for (at++; *at && *at != '"'; at++)
        if (*at == '\\' && at[1])
            at++;
    return *at ? at + 1 : at;
}

static const char *end_of_value(const char *at) {
    if (!*at || !strchr("\"[{", *at))
        return at + strcspn(at, SPACE ",:]}");
    size_t depth = 0;
    do {
        if (*at == '"') {
            at = end_of_string(at);
        } else {
            depth += *at == '[' || *at == '{';
            depth -= *at == ']' || *at == '}';
            at++;
        }
    } while (*at && depth);
    return at;
}

/* The values inside a container that starts with `opener`; an object's keys count as values. */
static hb_strings children(const char *json, char opener) {
    hb_strings found = {0};
    if (!json || *(json = next_value(json)) != opener)
        return found;
    for (const char *at = next_value(json + 1); *at && *at != ']' && *at != '}';) {
        const char *end = end_of_value(at);
        size_t length = (size_t)(end - at);
        found.items = hb_grow(found.items, found.count, sizeof *found.items);
        found.items[found.count++] = memcpy(hb_alloc(length + 1), at, length);
        at = next_value(end);
    }
    return found;
}

hb_strings hb_json_items(const char *json) { return children(json, '['); }

const char *hb_json_get(const char *json, const char *key) {
    hb_strings members = children(json, '{');
    const char *value = NULL;
    for (size_t at = 0; at + 1 < members.count; at += 2) {
        const char *name = hb_json_text(members.items[at]);
        if (name && strcmp(name, key) == 0)
            value = members.items[at + 1];
    }
    return value;
}

/* Reads a `\uXXXX` at `*at` and moves past it; 0 if there is none. */
static uint32_t read_unit(const char **at) {
    char digits[5] = {0};
    if (strncmp(*at, "\\u", 2) != 0)
        return 0;
    strncpy(digits, *at + 2, 4);
    *at += 2 + strlen(digits);
    return (uint32_t)strtoul(digits, NULL, 16);
}

static uint32_t read_code_point(const char **at) {
    uint32_t unit = read_unit(at);
    const char *after = *at;
    uint32_t low = read_unit(&after);
    if ((unit & 0xFC00) == 0xD800 && (low & 0xFC00) == 0xDC00) {
        *at = after;
        return 0x10000 + ((unit & 0x3FF) << 10) + (low & 0x3FF);
    }
    return unit == 0 || (unit & 0xF800) == 0xD800 ? 0xFFFD : unit;
}

static char *put_utf8(char *out, uint32_t point) {
    static const uint8_t LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
    int rest = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(LEADS[rest] | point >> 6 * rest);
    while (rest--)
        *out++ = (char)(0x80 | (point >> 6 * rest & 0x3F));
    return out;
}

const char *hb_json_text(const char *json) {
    static const char LETTERS[] = "bfnrt", MEANINGS[] = "\b\f\n\r\t";
    if (!json || *(json = next_value(json)) != '"')
        return NULL;
    char *text = hb_alloc(strlen(json) * 2), *out = text;
    for (const char *at = json + 1; *at && *at != '"';) {
        if (at[0] != '\\' || !at[1]) {
            *out++ = *at++;
        } else if (at[1] == 'u') {
            out = put_utf8(out, read_code_point(&at));
        } else {
            const char *letter = strchr(LETTERS, at[1]);
            *out++ = letter ? MEANINGS[letter - LETTERS] : at[1];
            at += 2;
        }
    }
    return text;
}

const char *hb_json_quote(const char *text) {
    if (!text)
        return "null";
    char *json = hb_alloc(strlen(text) * strlen("\\u0000") + sizeof "\"\""), *out = json;
    *out++ = '"';
    for (; *text; text++) {
        if ((uint8_t)*text < ' ') {
            out = stpcpy(out, "\\u00");
            *out++ = (char)('0' + (*text >> 4));
            *out++ = "0123456789abcdef"[*text & 0xF];
            continue;
        }
        if (*text == '"' || *text == '\\')
            *out++ = '\\';
        *out++ = *text;
    }
    *out = '"';
    return json;
}
