#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/brief.h"
#include "profile/points.h"
#include "profile/value.h"

static _Noreturn void give_up(const char *why, const char *xml)
{
    printf("%s\n%s\n", why, xml);
    fflush(stdout);
    abort();
}

static void make_outer_points(const struct profile *profile)
{
    for (size_t span = 0; span < profile->span_count; span++) {
        struct span_point point;

        profile_point(profile, span, 0, &point);
        span_point_free(&point);
        profile_point(profile, span, span_point_count(&profile->spans[span]) - 1, &point);
        span_point_free(&point);
    }
}

/* A command line can name a file with a blank at either end of its name, and XML cannot. */
static bool has_padded_path(const struct profile *profile)
{
    for (size_t i = 0; i < profile->span_count; i++) {
        const struct span_spec *span = &profile->spans[i];

        for (size_t j = 0; j < span->target_count; j++)
            if (value_is_padded(span->targets[j].place.path) ||
                value_is_padded(span->targets[j].data.source_path))
                return true;
    }
    return false;
}

static void reload(const char *xml)
{
    struct diagnostics list = { 0 };
    struct error err;
    struct profile *again =
        profile_read(&(struct profile_request){ .purpose = PURPOSE_PRINT, .text = xml }, &list);

    if (!again) {
        diagnostics_to_error(&list, &err);
        give_up(err.text, xml);
    }
    if (strcmp(again->text, xml) != 0)
        give_up(again->text, xml);
    profile_free(again);
    diagnostics_free(&list);
}

static void print_briefly(const struct profile *profile)
{
    struct strbuf brief;
    struct error err;

    strbuf_open(&brief);
    /* A path that XML cannot hold gives another hash, and -Rpxml refuses it. */
    if (!strstr(profile->text, "\ufffd") && !brief_print(profile, brief.stream, &err))
        give_up(err.text, profile->text);
    strbuf_close(&brief);
    free(brief.text);
}

void fuzz_profile(const struct profile_request *request)
{
    struct diagnostics list = { 0 };
    struct profile *profile = profile_read(request, &list);

    if (profile) {
        make_outer_points(profile);
        if (request->purpose != PURPOSE_STORED && !has_padded_path(profile)) {
            reload(profile->text);
            print_briefly(profile);
        }
        profile_free(profile);
    } else if (list.error_count == 0) {
        give_up("refused without a reason", "");
    }
    diagnostics_free(&list);
}
