#include "batch/gather.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/notice.h"
#include "store/collection.h"
#include "store/collection_recall.h"
#include "store/digest_reader.h"
#include "store/replacement.h"

static void note_unreadable(struct collection *collection, const char *name, const char *cause)
{
    char *text = strstr(cause, name) ? text_copy(cause) : text_format("%s: %s", name, cause);

    notice_error("%s", text);
    collection_add_absentee(collection, name, text, true);
    free(text);
}

/* Directories */

static bool is_output(const char *path, const struct names *outputs)
{
    char *resolved = replacement_resolve(path);
    bool found = replacement_standard_fd(path) >= 0;

    for (size_t i = 0; !found && i < outputs->count; i++) {
        char *output = replacement_resolve(outputs->items[i]);

        found = strcmp(output, resolved) == 0;
        free(output);
    }
    free(resolved);
    return found;
}

/* Why a file is no result, or NULL if it may be one. What is damaged must not pass for something
 * else, so only a known kind of file is turned down. */
static const char *other_kind(const char *path)
{
    static const char *const kinds[] = { [DOCUMENT_PROFILE] = "a profile",
                                         [DOCUMENT_JUNIT] = "a JUnit report",
                                         [DOCUMENT_COLLECTION] = "a report of many results" };
    struct xml_source source;
    struct error ignored;
    enum document_kind kind = xml_source_open(path, &source, &ignored)
                                  ? collection_recall(&source, NULL, NULL)
                                  : DOCUMENT_OTHER;

    xml_source_free(&source);
    return kinds[kind];
}

static void consider(struct gathering *gathering, const char *path, const char *name,
                     const struct names *outputs)
{
    const char *ending = strrchr(name, '.');
    struct stat file;
    bool exists = stat(path, &file) == 0;
    const char *why = NULL;

    if (exists && S_ISDIR(file.st_mode))
        why = "a directory";
    else if (!strcasestr(name, ".xml"))
        return;
    else if (strcasecmp(ending, ".xml") != 0)
        why = "its name does not end in .xml";
    else if (exists && !S_ISREG(file.st_mode))
        why = "not a regular file";
    else
        why = other_kind(path);
    /* A result that --out names stays on the list, and so is guarded. */
    if (exists && (why || file.st_size == 0) && is_output(path, outputs))
        return;
    if (why)
        collection_add_absentee(&gathering->collection, path, why, false);
    else
        names_add(&gathering->files, path);
}

static void list_directory(struct gathering *gathering, const char *directory,
                           const struct names *outputs)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, versionsort);
    char *cause =
        count < 0
            ? text_format("cannot list %s: %s", directory, strerror(errno))
            : text_format("the directory %s holds no result; those are its files that end in .xml",
                          directory);
    size_t before = gathering->files.count;

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = text_format("%s%s%s", directory,
                                 directory[strlen(directory) - 1] == '/' ? "" : "/", name);

        if (*name != '.')
            consider(gathering, path, name, outputs);
        free(path);
        free(entries[i]);
    }
    if (gathering->files.count == before)
        note_unreadable(&gathering->collection, directory, cause);
    free(cause);
    free(entries);
}

void gather_list(struct gathering *gathering, const struct names *arguments,
                 const struct names *outputs)
{
    gathering->is_many = arguments->count > 1;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *path = arguments->items[i];
        struct stat file;

        if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISDIR(file.st_mode)) {
            names_add(&gathering->files, path);
            continue;
        }
        gathering->is_many = true;
        list_directory(gathering, path, outputs);
    }
}

/* Reading */

struct reader {
    struct gathering *gathering;
    const struct review_request *request;
    struct spool texts; /* of the results that have been taken */
};

/* The results of one file, and its text in UTF-8. */
struct contents {
    struct spool text;
    struct digest *digests;
    size_t count;
};

static bool keep_text(void *contents, const char *text, size_t bytes, struct error *err)
{
    return spool_append(&((struct contents *)contents)->text, text, bytes, err);
}

static void keep_digest(void *context, struct digest *digest)
{
    struct contents *contents = context;

    *ARRAY_APPEND(contents->digests, contents->count) = *digest;
}

static void free_contents(struct contents *contents)
{
    for (size_t i = 0; i < contents->count; i++)
        digest_free(&contents->digests[i]);
    free(contents->digests);
    spool_close(&contents->text);
}

static bool append_text(struct spool *to, const struct spool *from, const struct digest *digest,
                        struct error *err)
{
    FILE *out = spool_stream(to);
    bool copied = spool_print(from, digest->begin, digest->end, out) ||
                  error_system(err, errno, "cannot read a result back");

    return spool_close_stream(out, err) && copied;
}

/* Gives the one result as it is once it has been judged. */
static bool judge(struct reader *reader, const struct spool *text, const struct digest *digest,
                  const char *name, struct contents *judged, struct error *err)
{
    struct spool alone = { .fd = -1 };
    struct archive archive = { .text.fd = -1 };
    struct xml_source source = { 0 };
    struct review review = { 0 };
    bool done = spool_open(&alone, err) && append_text(&alone, text, digest, err) &&
                spool_open(&judged->text, err);

    if (done) {
        xml_source_from_fd(name, alone.fd, &source);
        done = archive_read(&archive, &source, false, err) &&
               review_results(reader->request, &archive, &judged->text, &review, err);
        xml_source_free(&source);
    }
    if (done) {
        xml_source_from_fd(name, judged->text.fd, &source);
        done = digests_read(&source, keep_digest, judged, err);
        xml_source_free(&source);
    }
    if (done) {
        judged->digests->verdict = verdict_worst(judged->digests->verdict, review.verdict);
        reader->gathering->review.verdict =
            verdict_worst(reader->gathering->review.verdict, judged->digests->verdict);
    }
    archive_close(&archive);
    spool_close(&alone);
    return done;
}

static bool add(struct reader *reader, const struct spool *text, struct digest *digest,
                const char *name, struct error *err)
{
    uint64_t begin = reader->texts.bytes;

    if (!append_text(&reader->texts, text, digest, err))
        return false;
    digest->name = text_copy(name);
    digest->begin = begin;
    digest->end = reader->texts.bytes;
    collection_add(&reader->gathering->collection, digest);
    return true;
}

static void take_result(struct reader *reader, const struct spool *text, struct digest *digest,
                        const char *name)
{
    struct contents judged = { .text.fd = -1 };
    struct error err;

    if (review_asks_verdict(reader->request)
            ? !judge(reader, text, digest, name, &judged, &err) ||
                  !add(reader, &judged.text, judged.digests, name, &err)
            : !add(reader, text, digest, name, &err))
        note_unreadable(&reader->gathering->collection, name, err.text);
    free_contents(&judged);
}

/* If the text is a report of many results, gives their names, and takes over what it could not
 * read. */
static bool recall(struct collection *collection, const struct spool *text, struct names *names)
{
    size_t known = collection->absentee_count;
    struct xml_source source;

    xml_source_from_fd("", text->fd, &source);

    bool found = collection_recall(&source, collection, names) == DOCUMENT_COLLECTION;

    for (size_t i = known; i < collection->absentee_count; i++)
        if (collection->absentees[i].is_fault)
            notice_error("%s", collection->absentees[i].why);
    xml_source_free(&source);
    return found;
}

static void take_source(struct reader *reader, struct xml_source *source)
{
    struct collection *collection = &reader->gathering->collection;
    struct contents contents = { .text.fd = -1 };
    struct names names = { 0 };
    struct error err;

    source->copy = keep_text;
    source->copy_context = &contents;

    bool whole =
        spool_open(&contents.text, &err) && digests_read(source, keep_digest, &contents, &err);
    size_t faults = collection->fault_count;

    source->copy = NULL;
    source->copy_context = NULL;
    /* One that could read nothing holds no result, and has said why. */
    if ((contents.count == 0 || contents.digests->begin > 0) &&
        recall(collection, &contents.text, &names) && names.count == 0 &&
        collection->fault_count > faults)
        whole = true;
    for (size_t i = 0; i < contents.count; i++) {
        char *name = i < names.count      ? text_copy(names.items[i])
                     : contents.count > 1 ? text_format("result %zu of %s", i + 1, source->name)
                                          : text_copy(source->name);

        take_result(reader, &contents.text, &contents.digests[i], name);
        free(name);
    }
    if (whole && contents.count < names.count)
        whole = error_input(&err, "%s lists %zu results, and holds %zu", source->name, names.count,
                            contents.count);
    if (!whole)
        note_unreadable(collection, source->name, err.text);
    names_free(&names);
    free_contents(&contents);
}

static void take_file(struct reader *reader, const char *path)
{
    struct xml_source source;
    struct error err;

    if (xml_source_open(path, &source, &err))
        take_source(reader, &source);
    else
        note_unreadable(&reader->gathering->collection, path, err.text);
    xml_source_free(&source);
}

/* A single file is reported as it is, unless it is itself a report of many results. */
static bool read_single(struct reader *reader, struct spool *spool, struct error *err)
{
    struct gathering *gathering = reader->gathering;
    struct xml_source source;
    struct archive archive;
    bool done = archive_open(&archive, gathering->files.items[0], true, err);

    if (done) {
        xml_source_from_fd(archive.name, archive.text.fd, &source);
        gathering->is_many = collection_recall(&source, NULL, NULL) == DOCUMENT_COLLECTION;
        xml_source_free(&source);
    }
    if (done && gathering->is_many) {
        xml_source_from_fd(archive.name, archive.text.fd, &source);
        take_source(reader, &source);
        xml_source_free(&source);
    } else if (done) {
        done = review_results(reader->request, &archive, spool, &gathering->review, err);
    }
    archive_close(&archive);
    return done;
}

static bool write_collection(struct reader *reader, struct spool *spool, struct error *err)
{
    FILE *out = spool_stream(spool);

    collection_analyse(&reader->gathering->collection);

    bool copied = collection_write(out, &reader->gathering->collection, &reader->texts) ||
                  error_system(err, errno, "cannot read the results back");

    return spool_close_stream(out, err) && copied;
}

bool gather_read(struct gathering *gathering, const struct review_request *request,
                 struct spool *spool, struct error *err)
{
    struct reader reader = { gathering, request, { .fd = -1 } };
    bool done = spool_open(&reader.texts, err);

    if (done && gathering->is_many)
        for (size_t i = 0; i < gathering->files.count; i++)
            take_file(&reader, gathering->files.items[i]);
    else if (done)
        done = read_single(&reader, spool, err);
    done = done && (!gathering->is_many || write_collection(&reader, spool, err));
    spool_close(&reader.texts);
    return done;
}

void gather_free(struct gathering *gathering)
{
    names_free(&gathering->files);
    collection_free(&gathering->collection);
}
