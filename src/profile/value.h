/* The values of fields, alone and in lists: from the text that people type, and to the text that is
 * printed. Keeps no state. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "profile/diagnostics.h"
#include "profile/fields.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

enum { NAME_BYTES = 65 }; /* of a time span's or a target's name, with the NUL */

struct value_text {
    char text[NAME_BYTES];
};

/* Digits and at most one of K, M, G and T, spelt 8K, 8kB or 8 KiB; 1.5G if that is whole. Where
 * block_bytes is above 0, the suffix B counts blocks. */
bool value_parse_size(const char *text, uint64_t block_bytes, uint64_t *bytes);

/* A size, or two with ".." between them. They may be the wrong way round. */
bool value_parse_range(const char *text, uint64_t *least_bytes, uint64_t *most_bytes);

/* False if the field does not allow the text. Gives 0 for a field that holds text. */
bool value_parse(enum field_id id, const char *text, uint64_t *number);

/* For a field that does not hold text. */
struct value_text value_format(enum field_id id, uint64_t number);

/* The same with the largest unit that is exact: 8K, 2m, 500ms. */
struct value_text value_with_unit(enum field_id id, uint64_t number);

/* A text that the field allows, as one of the last two spells it. A range keeps both its ends. */
struct value_text value_respell(enum field_id id, const char *text, bool with_unit);

/* Reports why value_parse refused the text and what it would take, and then the hint. Returns
 * false. */
bool value_refuse(enum field_id id, const char *text, const char *hint, struct origin origin,
                  struct diagnostics *list);

/* "a, b or c", to be freed. */
char *value_list_choices(const char *const *choices);

/* A copy without the white space around it, to be freed. */
char *value_trimmed(const char *text);

/* Whether trimming would change the text, which may be NULL. */
bool value_is_padded(const char *text);

/* Whether XML can hold the text, which may be NULL: it is UTF-8, without control characters. */
bool value_fits_xml(const char *text);

/* The values of a Vary: entries, each with one part for each key, joined by colons. A part that
 * holds a separator goes in double quotes, with any quote inside it doubled. */
struct value_list {
    char **parts; /* entry by entry */
    size_t count;
    size_t width; /* parts in an entry */
};

/* The number of keys in "A:B". */
size_t list_width(const char *keys);

/* Entries are separated by commas, as in --vary, or else by white space, as in a profile. Call
 * list_free either way. */
bool list_split(const char *text, size_t width, bool by_commas, struct value_list *values,
                struct origin origin, struct diagnostics *list);

/* As a profile spells it, to be freed. */
char *list_join(const struct value_list *values);
void list_free(struct value_list *values);
