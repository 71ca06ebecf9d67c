#include "store/archive.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"

static bool keep_text(void *spool, const char *text, size_t bytes, struct error *err)
{
    return spool_append(spool, text, bytes, err);
}

static bool keep_result(void *context, struct stored_result *result, struct error *err)
{
    struct archive *archive = context;

    (void)err;
    *ARRAY_APPEND(archive->results, archive->count) = *result;
    *result = (struct stored_result){ 0 };
    return true;
}

bool archive_open(struct archive *archive, const char *path, bool allow_truncated,
                  struct error *err)
{
    const struct stored_options options = { .allow_truncated = allow_truncated,
                                            .on_result = keep_result,
                                            .context = archive,
                                            .skip_runs = true };
    struct stored_result scratch = { 0 };
    struct xml_source source;

    *archive = (struct archive){ .text.fd = -1 };
    if (!xml_source_open(path, &source, err))
        return false;
    archive->name = text_copy(source.name);
    source.copy = keep_text;
    source.copy_context = &archive->text;

    bool opened = spool_open(&archive->text, err) &&
                  stored_read(&source, &options, &scratch, err) &&
                  (archive->text.bytes > 0 || error_input(err, "%s is empty", archive->name));

    stored_free(&scratch);
    xml_source_free(&source);
    return opened;
}

void archive_close(struct archive *archive)
{
    for (size_t i = 0; i < archive->count; i++)
        stored_free(&archive->results[i]);
    free(archive->results);
    free(archive->name);
    spool_close(&archive->text);
}

struct visit {
    archive_visitor *visitor;
    void *context;
    size_t result;
};

static bool visit_run(void *context, struct stored_run *run, struct error *err)
{
    const struct visit *visit = context;

    return visit->visitor(visit->context, visit->result, run, err);
}

static bool count_result(void *context, struct stored_result *result, struct error *err)
{
    (void)result, (void)err;
    ((struct visit *)context)->result++;
    return true;
}

bool archive_visit_runs(const struct archive *archive, archive_visitor *visitor, void *context,
                        struct error *err)
{
    struct visit visit = { visitor, context, 0 };
    const struct stored_options options = {
        .allow_truncated = true, .take_run = visit_run, .on_result = count_result, .context = &visit
    };
    struct stored_result scratch;
    struct xml_source source;

    xml_source_from_fd(archive->name, archive->text.fd, &source);

    bool visited = stored_read(&source, &options, &scratch, err);

    stored_free(&scratch);
    xml_source_free(&source);
    return visited;
}

bool archive_copy(const struct archive *archive, uint64_t begin, uint64_t end, struct spool *spool,
                  struct error *err)
{
    char buffer[64 * KIB];

    while (begin < end) {
        ssize_t got =
            pread(archive->text.fd, buffer, min_u64(sizeof buffer, end - begin), (off_t)begin);

        if (got <= 0)
            return error_system(err, got ? errno : EIO, "cannot read %s back", archive->name);
        if (!spool_append(spool, buffer, (size_t)got, err))
            return false;
        begin += (uint64_t)got;
    }
    return true;
}

char *archive_name_of(const struct archive *archive, size_t result)
{
    return archive->count > 1 ? text_format("result %zu of %s", result + 1, archive->name)
                              : text_copy(archive->name);
}
