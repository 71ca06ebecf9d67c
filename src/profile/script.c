#include "profile/script.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/units.h"
#include "trace/reader.h"

#define MOST_ALIGN_BYTES (64 * KIB)
#define MOST_TRANSFER_BYTES GIB
#define MOST_LENGTH_NS (UINT32_MAX * NS_PER_S)

enum { EVENTS_AT_ONCE = 4096 };

struct waiting {
    struct replay_request request;
    uint64_t number; /* which keeps those of equal times in the order of the trace */
};

struct script {
    const struct script_facts *facts;
    struct script_facts *scanned; /* the same while they are being learnt; else NULL */
    struct trace_reader *reader;
    int fd;
    bool has_ended;
    uint64_t hash;
    uint64_t found, given;
    uint64_t last_ns;
    struct waiting *heap; /* the earliest comes first */
    size_t heap_count;
};

/* ---- The order ---- */

static bool comes_before(const struct waiting *a, const struct waiting *b)
{
    return a->request.due_ns != b->request.due_ns ? a->request.due_ns < b->request.due_ns
                                                  : a->number < b->number;
}

static void push(struct script *script, const struct replay_request *request)
{
    struct waiting added = { *request, script->found++ };
    size_t at = script->heap_count++;

    for (; at > 0 && comes_before(&added, &script->heap[(at - 1) / 2]); at = (at - 1) / 2)
        script->heap[at] = script->heap[(at - 1) / 2];
    script->heap[at] = added;
}

static struct replay_request pop(struct script *script)
{
    struct waiting *heap = script->heap;
    struct replay_request earliest = heap->request;
    size_t count = --script->heap_count, at = 0;

    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return earliest;
}

/* ---- The disks ---- */

static bool takes_all(const struct script_facts *facts)
{
    return !facts->chosen || strcmp(facts->chosen, TRACE_ALL_DISKS) == 0;
}

/* Each starts where its requests stay aligned, and a large one as a partition would. */
static void lay_out(struct script_facts *facts)
{
    facts->extent_bytes = 0;
    for (size_t i = 0; i < facts->disks.count; i++) {
        struct trace_disk *disk = &facts->disks.items[i];

        disk->start =
            round_up(facts->extent_bytes,
                     disk->extent_bytes >= MIB ? MIB : max_u64(facts->align_bytes, 4 * KIB));
        facts->extent_bytes = add_capped(disk->start, disk->extent_bytes);
    }
}

static bool refuse_choice(const struct script_facts *facts, struct error *err)
{
    const char *noun = facts->trace.has_disks ? "disk" : "file";
    char *list = trace_disks_list(&facts->disks);

    if (!facts->chosen)
        error_note(err, STATUS_BAD_INPUT,
                   "%s has several %ss. Choose one with --set ReplayDisk=NAME, or lay them side by "
                   "side with --set ReplayDisk=all: %s",
                   facts->path, noun, list);
    else if (takes_all(facts))
        error_note(err, STATUS_BAD_INPUT,
                   "%s is over the limit of 65,536 %ss side by side. Choose one with --set "
                   "ReplayDisk=NAME: %s",
                   facts->path, noun, list);
    else
        error_note(err, STATUS_BAD_INPUT,
                   "%s has no requests to the %s \"%.120s\". ReplayDisk takes all, or one of: %s",
                   facts->path, noun, facts->chosen, list);
    free(list);
    return false;
}

/* ---- From events to requests ---- */

/* False for an event that no replay issues. */
static bool make_request(const struct trace_event *event, struct replay_request *request)
{
    *request = (struct replay_request){ .due_ns = event->time_ns };
    if (event->flags & TRACE_FAILED)
        return false;
    switch (event->op) {
    case TRACE_FLUSH:
    case TRACE_FLUSH_DATA:
        request->op = OP_FLUSH;
        request->is_durable = event->op == TRACE_FLUSH;
        return true;
    case TRACE_READ:
        request->op = OP_READ;
        break;
    case TRACE_WRITE:
        request->op = OP_WRITE;
        request->is_durable = event->flags & TRACE_SYNC;
        break;
    case TRACE_TRIM:
        request->op = OP_TRIM;
        break;
    default:
        return false;
    }
    request->offset = event->offset;
    request->bytes = (uint32_t)event->length;
    return event->length > 0;
}

static bool learn(struct script *script, const struct trace_event *event,
                  const struct replay_request *request, struct error *err)
{
    struct script_facts *facts = script->scanned;
    uint64_t bits = event->offset | event->length | facts->align_bytes;

    facts->counts[request->op]++;
    facts->total++;
    if (request->op == OP_FLUSH)
        return true;
    if (event->length > (request->op == OP_TRIM ? UINT32_MAX : MOST_TRANSFER_BYTES))
        return error_input(err, "%s:%" PRIu64 ": a %s that is replayed must be %s", facts->path,
                           trace_line(script->reader), operations[request->op].name,
                           request->op == OP_TRIM ? "under 4 GiB" : "1 GiB at most");
    facts->extent_bytes = max_u64(facts->extent_bytes, event->offset + event->length);
    facts->guessed_offsets += (event->flags & TRACE_NO_OFFSET) != 0;
    facts->unknown_writes += request->op == OP_WRITE && event->flags & TRACE_NO_FLAGS;
    facts->has_durable_writes |= request->is_durable;
    /* A file system takes a hole at any byte, also under direct I/O. */
    if (request->op == OP_TRIM)
        return true;
    facts->largest_bytes = max_u64(facts->largest_bytes, event->length);
    facts->align_bytes = bits & -bits;
    if (facts->align_bytes < 512 && facts->off_sector_line == 0)
        facts->off_sector_line = trace_line(script->reader);
    facts->was_direct &= trace_facts(script->reader)->has_disks || event->flags & TRACE_DIRECT;
    return true;
}

static bool refuse_change(const struct script_facts *facts, struct error *err)
{
    return error_set(err, "the trace %s has changed since the profile was read", facts->path);
}

/* Holds the request to the facts, and moves it to its disk's place. */
static bool place(const struct script *script, const struct trace_event *event,
                  struct replay_request *request)
{
    const struct script_facts *facts = script->facts;
    uint64_t extent_bytes = facts->extent_bytes;

    if (facts->counts[request->op] == 0 || script->found == facts->total)
        return false;
    if (request->op == OP_FLUSH)
        return true;
    if (takes_all(facts)) {
        const struct trace_disk *disk = trace_disks_find(&facts->disks, event->file.key);

        if (!disk)
            return false;
        request->offset += disk->start;
        extent_bytes = disk->extent_bytes;
    }
    if (event->offset + event->length > extent_bytes || event->length != request->bytes)
        return false;
    return request->op == OP_TRIM || (event->length <= facts->largest_bytes &&
                                      (event->offset | event->length) % facts->align_bytes == 0);
}

static bool take_event(struct script *script, const struct trace_event *event, struct error *err)
{
    const struct script_facts *facts = script->facts;
    const uint64_t words[] = { event->time_ns, event->offset, event->length, event->file.key,
                               (uint64_t)event->op << 32 | event->flags };
    struct replay_request request;

    script->hash = XXH3_64bits_withSeed(words, sizeof words, script->hash);
    if (!make_request(event, &request))
        return true;
    if (script->scanned && request.op != OP_FLUSH)
        trace_disks_count(&script->scanned->disks, event);
    if (!takes_all(facts) && strcmp(event->file.path, facts->chosen) != 0)
        return true;
    if (script->scanned ? !learn(script, event, &request, err)
                        : !place(script, event, &request) && !refuse_change(facts, err))
        return false;
    push(script, &request);
    return true;
}

static bool read_event(struct script *script, struct error *err)
{
    struct trace_event event;
    enum trace_next next = trace_next(script->reader, &event, err);

    script->has_ended = next == TRACE_END;
    if (script->has_ended)
        return script->scanned || script->hash == script->facts->hash ||
               refuse_change(script->facts, err);
    return next == TRACE_EVENT && take_event(script, &event, err);
}

enum script_next script_next(struct script *script, struct replay_request *request,
                             struct error *err)
{
    for (int i = 0; !script->has_ended && script->heap_count < SCRIPT_WINDOW_REQUESTS; i++) {
        if (i == EVENTS_AT_ONCE)
            return SCRIPT_AGAIN;
        if (!read_event(script, err))
            return SCRIPT_ERROR;
    }
    if (script->heap_count == 0)
        return SCRIPT_END;
    *request = pop(script);
    if (script->scanned && script->given++ == 0)
        script->scanned->first_ns = request->due_ns;
    if (script->scanned)
        script->scanned->too_late += request->due_ns < script->last_ns;
    script->last_ns = max_u64(script->last_ns, request->due_ns);
    request->due_ns = counter_change(script->facts->first_ns, script->last_ns);
    return SCRIPT_REQUEST;
}

/* ---- The file ---- */

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool script_is_unchanged(const struct script *script, struct error *err)
{
    const struct stat *then = &script->facts->file;
    struct stat now;

    if (fstat(script->fd, &now) != 0)
        return error_system(err, errno, "cannot examine the trace %s", script->facts->path);
    return (now.st_ino == then->st_ino && now.st_size == then->st_size &&
            is_same_time(now.st_mtim, then->st_mtim)) ||
           refuse_change(script->facts, err);
}

/* A pipe cannot be read twice, and a device or a pipe could block, or act on being opened. */
static bool open_file(struct script *script, struct error *err)
{
    const char *path = script->facts->path;
    struct stat file;

    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return error_input(err, "the trace %s is not a regular file, which each run can read anew",
                           path);
    script->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (script->fd < 0 || (script->scanned && fstat(script->fd, &script->scanned->file) != 0))
        return error_system(err, errno, "cannot read the trace %s", path);
    if (!script_is_unchanged(script, err))
        return false;

    int for_reader = fcntl(script->fd, F_DUPFD_CLOEXEC, 0);

    if (for_reader < 0)
        return error_system(err, errno, "cannot read the trace %s", path);
    script->reader = trace_open_fd(for_reader, path, err);
    return script->reader != NULL;
}

static struct script *start(const struct script_facts *facts, struct script_facts *scanned,
                            struct error *err)
{
    struct script *script = memory_zeroed(1, sizeof *script);

    *script = (struct script){ facts, scanned, .fd = -1 };
    script->heap = memory_zeroed(SCRIPT_WINDOW_REQUESTS, sizeof *script->heap);
    if (open_file(script, err))
        return script;
    script_close(script);
    return NULL;
}

struct script *script_open(const struct script_facts *facts, struct error *err)
{
    return start(facts, NULL, err);
}

void script_close(struct script *script)
{
    if (!script)
        return;
    if (script->reader)
        trace_close(script->reader);
    if (script->fd >= 0)
        close(script->fd);
    free(script->heap);
    free(script);
}

static bool scan(struct script *script, struct error *err)
{
    struct script_facts *facts = script->scanned;
    struct replay_request request;

    for (enum script_next next; (next = script_next(script, &request, err)) != SCRIPT_END;) {
        if (next == SCRIPT_ERROR)
            return false;
        if (next == SCRIPT_REQUEST)
            facts->length_ns = request.due_ns;
    }
    facts->hash = script->hash;
    facts->trace = *trace_facts(script->reader);
    /* Requests that all fall due at once still have times, and their wait counts. */
    if (facts->trace.has_times)
        facts->length_ns = max_u64(facts->length_ns, 1);
    if (!script_is_unchanged(script, err))
        return error_input(err, "the trace %s is still being written", facts->path);
    if (facts->disks.count == 0)
        return error_input(err, "%s holds no read, write or trim to replay", facts->path);
    if (facts->total == facts->counts[OP_FLUSH] || (!facts->chosen && facts->disks.count > 1) ||
        (takes_all(facts) && facts->disks.has_more))
        return refuse_choice(facts, err);
    if (takes_all(facts))
        lay_out(facts);
    if (facts->extent_bytes > INT64_MAX)
        return error_input(err, "the disks of %s are too large to lie side by side", facts->path);
    return facts->length_ns <= MOST_LENGTH_NS ||
           error_input(err, "%s lasts over a century; are its times in seconds?", facts->path);
}

struct script_facts *script_scan(const char *path, const char *chosen, struct error *err)
{
    struct script_facts *facts = memory_zeroed(1, sizeof *facts);

    facts->path = text_copy(path);
    facts->chosen = chosen ? text_copy(chosen) : NULL;
    facts->align_bytes = MOST_ALIGN_BYTES;
    facts->was_direct = true;

    struct script *script = start(facts, facts, err);
    bool scanned = script && scan(script, err);

    script_close(script);
    if (scanned)
        return facts;
    script_facts_free(facts);
    return NULL;
}

void script_facts_free(struct script_facts *facts)
{
    trace_disks_free(&facts->disks);
    free(facts->chosen);
    free(facts->path);
    free(facts);
}
