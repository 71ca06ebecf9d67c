#include "experiment/label.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* A short name does only while no other key has the same element. */
static const char *key_name(const struct experiment_spec *spec, const struct vary_key *key)
{
    static const char *const short_names[][2] = {
        { "RequestCount", "depth" },  { "ThreadsPerFile", "threads" },
        { "ThreadCount", "threads" }, { "Rate", "rate" },
        { "Users", "users" },         { "Load", "load %" },
    };

    for (size_t vary = 0; vary < spec->vary_count; vary++)
        for (size_t i = 0; i < spec->varies[vary].key_count; i++) {
            const struct vary_key *other = &spec->varies[vary].keys[i];

            if (other != key && strcmp(other->element, key->element) == 0)
                return key->text;
        }
    for (size_t i = 0; i < COUNT_OF(short_names); i++)
        if (strcmp(key->element, short_names[i][0]) == 0)
            return short_names[i][1];
    return key->element;
}

char *label_axis(const struct experiment *experiment, size_t vary)
{
    const struct vary_spec *spec = &experiment->spec.varies[vary];
    char *text = text_copy("");

    for (size_t key = 0; key < spec->key_count; key++)
        text_append(&text, "%s%s", key ? ":" : "", key_name(&experiment->spec, &spec->keys[key]));
    return text;
}

/* Exact, unlike units_size: two points must never look alike. */
static char *size_text(uint64_t bytes)
{
    static const char *const suffixes[] = { "", "K", "M", "G", "T" };
    size_t unit = 0;

    for (; bytes && bytes % KIB == 0 && unit + 1 < COUNT_OF(suffixes); unit++)
        bytes /= KIB;
    return text_format("%ju%s", (uintmax_t)bytes, suffixes[unit]);
}

static char *key_value(const struct experiment *experiment, const struct point *point, size_t vary,
                       size_t key)
{
    const struct vary_key *spec = &experiment->spec.varies[vary].keys[key];
    char *value = experiment_value(experiment, point, vary, key);

    if (!*value || value[strspn(value, "0123456789")] || !(spec->is_size || spec->is_load))
        return value;

    uint64_t number = strtoull(value, NULL, 10);

    free(value);
    return spec->is_size ? size_text(number) : text_copy(units_count(number).text);
}

char *label_value(const struct experiment *experiment, const struct point *point, size_t vary)
{
    char *text = text_copy("");

    for (size_t key = 0; key < experiment->spec.varies[vary].key_count; key++) {
        char *value = key_value(experiment, point, vary, key);

        text_append(&text, "%s%s", key ? ":" : "", value);
        free(value);
    }
    return text;
}

char *label_point(const struct experiment *experiment, const struct point *point,
                  enum phrase_part part)
{
    char *text = text_copy("");

    for (size_t vary = 0; vary < experiment->spec.vary_count; vary++) {
        if (part != PHRASE_WHOLE && (part == PHRASE_ALONG) != (vary == experiment->along))
            continue;

        char *axis = label_axis(experiment, vary);
        char *value = label_value(experiment, point, vary);

        text_append(&text, "%s%s %s", *text ? ", " : "", axis, value);
        free(axis);
        free(value);
    }
    return text;
}
