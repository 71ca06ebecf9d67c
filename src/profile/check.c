#include "profile/check.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/quote.h"
#include "profile/files.h"
#include "profile/read.h"

struct checker {
    FILE *out;
    struct translator translator;
    struct names told; /* a fault in a base, or outside a variant, is met many times */
    bool failed;
};

/* A finding that no line is to blame for gets the first, since editors and CI servers want one. */
static char *with_place(const struct diagnostic *item, const char *file)
{
    char *text = diagnostic_text(item);

    if (item->has_line)
        return text;

    size_t length = strlen(file);
    bool names_file = strncmp(text, file, length) == 0 && text_starts_with(text + length, ": ");
    char *placed = text_format("%s:1: %s", file, names_file ? text + length + 2 : text);

    free(text);
    return placed;
}

static void tell(struct checker *checker, const struct diagnostic *item, const char *file,
                 const char *variant)
{
    char *essence =
        text_format("%s:%.*s", item->has_line ? "" : file, (int)item->essence_bytes, item->text);

    if (!names_have(&checker->told, essence)) {
        char *text = with_place(item, file);

        if (variant && !strstr(item->text + item->essence_bytes, "(in variant "))
            text_append(&text, " (with variant %s)", variant);
        text_append(&text, "%s", item->is_error ? "" : " (warning)");

        char *shown = quote_for_terminal(text);

        fprintf(checker->out, "%s\n", shown);
        names_add(&checker->told, essence);
        free(shown);
        free(text);
    }
    free(essence);
}

static void tell_all(struct checker *checker, struct diagnostics *list, const char *file,
                     const char *variant)
{
    for (size_t i = 0; i < list->count; i++)
        tell(checker, &list->items[i], file, variant);
    if (list->overflowed) {
        char message[] = "further findings are not shown";

        tell(checker, &(struct diagnostic){ .text = message, .essence_bytes = strlen(message) },
             file, variant);
    }
    checker->failed = checker->failed || list->error_count > 0;
    diagnostics_free(list);
}

/* `variant` may be NULL, and so may what is returned. */
static struct profile *check_one(struct checker *checker, struct profile_request request,
                                 char *variant)
{
    struct diagnostics list = { 0 };

    request.variants = (struct names){ &variant, variant != NULL };

    struct profile *profile = profile_read(&request, &list);

    tell_all(checker, &list, request.source->name, variant);
    return profile;
}

static void check_file(struct checker *checker, const char *name)
{
    struct diagnostics list = { 0 };
    struct xml_source source;
    char *path;

    if (files_load(name, true, &path, &source, &list)) {
        struct profile_request request = { PURPOSE_CHECK, path ? path : "-", .source = &source,
                                           .translator = checker->translator };
        struct profile *profile = check_one(checker, request, NULL);

        for (size_t i = 0; profile && i < profile->variants.count; i++)
            profile_free(check_one(checker, request, profile->variants.items[i]));
        profile_free(profile);
        xml_source_free(&source);
    }
    tell_all(checker, &list, name, NULL);
    free(path);
}

int check_files(const struct profile_request *request, FILE *out)
{
    struct checker checker = { .out = out, .translator = request->translator };

    for (size_t i = 0; i < request->target_count; i++)
        check_file(&checker, request->targets[i]);
    names_free(&checker.told);
    return checker.failed ? STATUS_BAD_INPUT : STATUS_OK;
}
