#include "store/archive.h"

#include <stdlib.h>

#include "base/memory.h"

static bool keep_text(void *spool, const char *text, size_t bytes, struct error *err)
{
    return spool_append(spool, text, bytes, err);
}

static void keep_result(void *context, struct stored_result *result)
{
    struct archive *archive = context;

    *ARRAY_APPEND(archive->results, archive->count) = *result;
    *result = (struct stored_result){ 0 };
}

bool archive_read(struct archive *archive, struct xml_source *source, bool allow_truncated,
                  struct error *err)
{
    const struct stored_options options = { .allow_truncated = allow_truncated,
                                            .allow_several = true,
                                            .take_result = keep_result,
                                            .context = archive,
                                            .skip_runs = true };
    struct stored_result scratch = { 0 };

    *archive = (struct archive){ text_copy(source->name), .text.fd = -1 };
    source->copy = keep_text;
    source->copy_context = &archive->text;

    bool opened = spool_open(&archive->text, err) && stored_read(source, &options, &scratch, err) &&
                  (archive->text.bytes > 0 || error_input(err, "%s is empty", archive->name));

    stored_free(&scratch);
    return opened;
}

bool archive_open(struct archive *archive, const char *path, bool allow_truncated,
                  struct error *err)
{
    struct xml_source source;

    *archive = (struct archive){ .text.fd = -1 };

    bool opened =
        xml_source_open(path, &source, err) && archive_read(archive, &source, allow_truncated, err);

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

bool archive_visit_runs(const struct archive *archive,
                        bool (*take_run)(void *context, struct stored_run *run, struct error *err),
                        void *context, struct error *err)
{
    const struct stored_options options = {
        .allow_truncated = true, .allow_several = true, .take_run = take_run, .context = context
    };
    struct stored_result scratch;
    struct xml_source source;

    xml_source_from_fd(archive->name, archive->text.fd, &source);

    bool visited = stored_read(&source, &options, &scratch, err);

    stored_free(&scratch);
    xml_source_free(&source);
    return visited;
}

char *archive_name_of(const struct archive *archive, size_t result)
{
    return archive->count > 1 ? text_format("result %zu of %s", result + 1, archive->name)
                              : text_copy(archive->name);
}
