/* The look at a target's data, and the sources that may account for it. */
#include "plan/files_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "plan/source.h"
#include "target/content.h"
#include "target/look.h"
#include "target/mark.h"

struct subject {
    const struct target_set *files;
    const char *path;
    const struct identity *identity;
    bool written;
};

struct sample {
    bool ok;
    char finding[512];
    struct error err;
};

/* A source that is gone vouches for nothing, and neither can the target for itself. */
static void add_source(struct origin *origin, const char *path, uint64_t bytes,
                       const struct identity *target)
{
    struct identity source = identity_at_a_glance(path);
    struct error ignored;

    /* Twice over has every cut of a file that the buffer repeats. */
    if (source.kind == TARGET_FILE)
        bytes = min_u64(bytes, 2 * source.size_bytes + 4 * KIB);
    else if (source.kind != TARGET_DEVICE)
        return;

    char *buffer = identity_same(&source, target) ? NULL : malloc(bytes);
    if (buffer && source_fill(buffer, bytes, path, &ignored))
        origin_add_source(origin, buffer, bytes);
    else
        free(buffer);
}

/* Only for a file that diskspd has written: any other copy of a source is the user's. */
static void add_sources(struct origin *origin, int fd, const struct subject *subject)
{
    const struct target_set *files = subject->files;
    struct mark mark = mark_read(fd);

    for (size_t i = 0; i < files->source_count; i++) {
        const struct write_source *source = &files->sources[i];

        add_source(origin, source->path, source->bytes, subject->identity);
        if (source->bytes >= mark.source_bytes && strcmp(source->path, mark.source_path) == 0)
            mark.source_bytes = 0;
    }
    if (mark.source_bytes > 0)
        add_source(origin, mark.source_path, mark.source_bytes, subject->identity);
}

static void examine(int fd, const void *question, void *answer)
{
    const struct subject *subject = question;
    struct sample *sample = answer;
    struct sampling how = { .origin.accepts_scraps = subject->written, .after_read = look_beat };
    uint64_t offset = CONTENT_ALL_OURS;
    char *signature = NULL;

    if (subject->written)
        add_sources(&how.origin, fd, subject);
    sample->ok = subject->identity->kind != TARGET_DEVICE ||
                 content_signature(fd, subject->path, &signature, &sample->err);
    if (sample->ok && !signature)
        sample->ok = content_sample(fd, subject->path, subject->identity->size_bytes, &how, &offset,
                                    &sample->err);
    if (signature)
        snprintf(sample->finding, sizeof sample->finding, "holds %s", signature);
    else if (offset != CONTENT_ALL_OURS)
        snprintf(sample->finding, sizeof sample->finding,
                 "holds data that diskspd did not write (at offset %" PRIu64 ")", offset);
    free(signature);
    origin_free(&how.origin);
}

bool files_sample(const struct target_set *files, int fd, const char *path,
                  const struct identity *now, bool written, char **finding, struct error *err)
{
    struct subject subject = { files, path, now, written };
    struct sample sample = { 0 };

    if (!look_at(fd, path, &(struct look){ examine, &subject, &sample, sizeof sample }, err))
        return false;
    if (!sample.ok)
        *err = sample.err;
    else if (sample.finding[0])
        *finding = text_copy(sample.finding);
    return sample.ok;
}
