#include "trace/blkparse.h"

#include <inttypes.h>

#include "base/arith.h"
#include "base/memory.h"
#include "trace/in_flight.h"
#include "trace/scan.h"

enum { SECTOR_BYTES = 512, LINES_TO_RECOGNISE = 100, REQUEUED = 1 };

struct blkparse {
    char counted; /* the action that makes an event: 'Q' or 'D' */
    bool is_in_summary;
    bool has_ended;
    struct in_flight held; /* a request's `queue` is its device */
    uint64_t requeued;     /* how many have that tag, and so will be issued once more */
    uint64_t device;
    char name[48];
    uint64_t key;
};

/* As in "8,0  3  1  0.000000000  697  Q  WS 223490 + 8 [kjournald]". */
struct entry {
    uint64_t device; /* the major number is in the high half */
    uint64_t time_ns, pid;
    char action; /* 0 for those of two letters */
    const char *rest;

    enum trace_op op; /* of its data; TRACE_OP_COUNT if it has none */
    bool flushes_first, is_forced;
    uint64_t offset, length;
};

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool take_column(const char **at, uint64_t *number)
{
    return scan_decimal(at, number) && scan_blanks(at);
}

static bool read_start(const char *at, struct entry *entry)
{
    uint64_t major, minor, cpu, sequence;

    scan_blanks(&at);
    if (!scan_decimal(&at, &major) || !scan_char(&at, ',') || !take_column(&at, &minor) ||
        !take_column(&at, &cpu) || !take_column(&at, &sequence) ||
        !scan_seconds(&at, &entry->time_ns) || !scan_blanks(&at) ||
        !take_column(&at, &entry->pid) || !is_letter(*at) ||
        (major | minor | entry->pid) > UINT32_MAX)
        return false;
    entry->device = major << 32 | minor;
    entry->action = *at++;
    if (is_letter(*at))
        entry->action = 0, at++;
    entry->rest = at;
    return scan_blanks(&entry->rest);
}

/* The letters are F for a flush before it, the operation, and then F for FUA, A for read-ahead, S
 * for synchronous and M for metadata. A request with no data has no "+ sectors", and one that is
 * passed through to the drive has its command in brackets. */
static bool read_request(struct entry *entry)
{
    const char *at = entry->rest;
    uint64_t sector = 0, sectors = 0;

    entry->flushes_first = scan_char(&at, 'F');
    entry->op = scan_char(&at, 'R')   ? TRACE_READ
                : scan_char(&at, 'W') ? TRACE_WRITE
                : scan_char(&at, 'D') ? TRACE_TRIM
                                      : TRACE_OP_COUNT;
    if (entry->op == TRACE_OP_COUNT && !scan_char(&at, 'N') && !entry->flushes_first)
        return false;
    for (entry->is_forced = false; *at && strchr("FASMEB", *at); at++)
        entry->is_forced |= *at == 'F';
    if (!scan_blanks(&at) || (scan_is_digit(*at) && !take_column(&at, &sector)) ||
        (scan_text(&at, "+ ") && !take_column(&at, &sectors)) || (*at != '[' && *at != '('))
        return false;
    if (sectors == 0)
        entry->op = TRACE_OP_COUNT;
    /* Some kernels give -1 as the sector of a flush. */
    entry->offset =
        sectors == 0 && sector == UINT64_MAX ? 0 : multiply_capped(sector, SECTOR_BYTES);
    entry->length = multiply_capped(sectors, SECTOR_BYTES);
    entry->rest = at;
    return sectors == 0 || trace_range_is_valid(entry->offset, entry->length);
}

static bool blkparse_recognises(const char *head)
{
    struct entry entry;

    for (int i = 0; i < LINES_TO_RECOGNISE && *head; i++, head = scan_next_line(head))
        if (read_start(head, &entry))
            return true;
    return false;
}

static bool blkparse_open(void *state, struct trace_source *source, const char *head,
                          struct error *err)
{
    struct blkparse *blkparse = state;
    struct trace_facts *facts = &source->facts;
    struct entry entry;

    facts->has_disks = facts->has_times = facts->has_threads = true;
    for (; *head; head = scan_next_line(head)) {
        if (!read_start(head, &entry))
            continue;
        if (entry.action == 'Q' || (entry.action == 'D' && !blkparse->counted))
            blkparse->counted = entry.action;
        facts->has_durations |= entry.action == 'C';
    }
    return blkparse->counted ||
           error_input(err,
                       "%s starts with no requests that are queued (Q) or issued (D); run blktrace "
                       "and blkparse without -a",
                       source->input.name);
}

static void blkparse_close(void *state)
{
    in_flight_free(&((struct blkparse *)state)->held);
}

static struct held_request *hold(struct blkparse *blkparse, const struct trace_source *source,
                                 const struct entry *entry, enum trace_op op)
{
    if (blkparse->device != entry->device || !*blkparse->name) {
        snprintf(blkparse->name, sizeof blkparse->name, "%" PRIu64 ",%" PRIu64, entry->device >> 32,
                 entry->device & UINT32_MAX);
        blkparse->device = entry->device;
        blkparse->key = trace_key(blkparse->name);
    }

    struct trace_event event = { .time_ns = entry->time_ns,
                                 .offset = op == TRACE_FLUSH ? 0 : entry->offset,
                                 .length = op == TRACE_FLUSH ? 0 : entry->length,
                                 .file_bytes = TRACE_UNKNOWN,
                                 .file = { blkparse->name, blkparse->key },
                                 .to.path = "",
                                 .thread = (uint32_t)entry->pid,
                                 .flags = op == TRACE_WRITE && entry->is_forced ? TRACE_SYNC : 0,
                                 .op = op };
    struct held_request *request = in_flight_add(&blkparse->held, &event, source->input.line);

    request->queue = entry->device;
    return request;
}

/* Whether the request is one that the entry's range finishes. Requests are merged and split on
 * their way, so that is so of each whose last byte is in it. */
static bool is_within(const struct held_request *request, const struct entry *entry)
{
    const struct trace_event *event = &request->event;

    return !request->has_ended && request->queue == entry->device && event->op == entry->op &&
           event->offset + event->length - 1 - entry->offset < entry->length;
}

static bool is_flush(const struct held_request *request, const struct entry *entry)
{
    return !request->has_ended && request->queue == entry->device &&
           request->event.op == TRACE_FLUSH;
}

/* The oldest that waits with this tag, of those that the entry could mean. */
static struct held_request *find_held(const struct blkparse *blkparse, const struct entry *entry,
                                      uint64_t tag)
{
    for (size_t i = 0; i < blkparse->held.count; i++) {
        struct held_request *request = in_flight_at(&blkparse->held, i);

        if (request->tag == tag && (entry->length ? is_within : is_flush)(request, entry))
            return request;
    }
    return NULL;
}

static void start_request(struct blkparse *blkparse, const struct trace_source *source,
                          const struct entry *entry)
{
    struct held_request *again = blkparse->requeued ? find_held(blkparse, entry, REQUEUED) : NULL;

    if (again) {
        again->tag = 0;
        blkparse->requeued--;
        return;
    }
    /* The time of a flush before a write is counted in the write's. */
    if (entry->flushes_first)
        hold(blkparse, source, entry, TRACE_FLUSH)->has_ended |= entry->op != TRACE_OP_COUNT;
    if (entry->op != TRACE_OP_COUNT)
        hold(blkparse, source, entry, entry->op);
}

static void end_request(struct held_request *request, const struct entry *entry)
{
    const char *error = strrchr(entry->rest, '[');

    in_flight_end(request, entry->time_ns);
    if (error && strcmp(error, "[0]") != 0) {
        request->event.flags |= TRACE_FAILED;
        request->event.length = 0;
    }
}

/* The flush that the drive gets is a request of its own, "FN". What asked for it ends after it, as
 * a write of nothing. */
static void complete(struct blkparse *blkparse, const struct entry *entry, const char *letters)
{
    uint64_t left = entry->length;

    if (left == 0 && entry->offset == 0 &&
        (blkparse->counted == 'D' ? entry->flushes_first : letters[entry->flushes_first] == 'W')) {
        struct held_request *flush = find_held(blkparse, entry, 0);

        if (flush)
            end_request(flush, entry);
    }
    for (size_t i = blkparse->held.count; left > 0 && i-- > 0;) {
        struct held_request *request = in_flight_at(&blkparse->held, i);

        if (is_within(request, entry)) {
            left -= min_u64(left, request->event.length);
            end_request(request, entry);
        }
    }
}

/* What blkparse prints besides entries. The summary starts with a CPU, or with -s a program. */
static bool is_remark(struct blkparse *blkparse, const struct trace_text *line,
                      struct trace_facts *facts)
{
    const char *at = line->text, *bracket = strrchr(at, '(');
    uint64_t number;

    if (text_starts_with(at, "Input file "))
        return true;
    if (scan_text(&at, "Skips: ") && bracket && scan_char(&bracket, '(') &&
        scan_decimal(&bracket, &number)) {
        facts->lost_events = add_capped(facts->lost_events, number);
        return true;
    }
    if (text_starts_with(at, "CPU") || text_starts_with(at, "Total (") ||
        text_starts_with(at, "Throughput (") ||
        (bracket && scan_char(&bracket, '(') && scan_decimal(&bracket, &number) &&
         (strcmp(bracket, ")") == 0 || strcmp(bracket, ", ...)") == 0)))
        return blkparse->is_in_summary = true;
    return blkparse->is_in_summary && strchr(at, ':');
}

static bool read_line(struct blkparse *blkparse, struct trace_source *source,
                      const struct trace_text *line, struct error *err)
{
    struct entry entry;

    if (!read_start(line->text, &entry))
        return is_remark(blkparse, line, &source->facts) ||
               trace_input_error(&source->input, err,
                                 "this is not a line of blkparse's default format");

    bool is_requeued = entry.action == 'R' && blkparse->counted == 'D';
    const char *letters = entry.rest;

    blkparse->is_in_summary = false;
    if (entry.action != blkparse->counted && entry.action != 'C' && !is_requeued)
        return true;
    if (!read_request(&entry))
        return trace_input_error(&source->input, err,
                                 "the request is not like \"WS 2048 + 8 [name]\", or its sector is "
                                 "too large");
    if (entry.action == 'C') {
        complete(blkparse, &entry, letters);
    } else if (is_requeued) {
        struct held_request *request = find_held(blkparse, &entry, 0);

        if (request) {
            request->tag = REQUEUED;
            blkparse->requeued++;
        }
    } else {
        start_request(blkparse, source, &entry);
    }
    return true;
}

static bool blkparse_next(void *state, struct trace_source *source, struct trace_event *event,
                          struct error *err)
{
    static const char *const endings[] = { "]", "%)", " added", NULL };
    struct blkparse *blkparse = state;
    struct trace_text line;

    while (!in_flight_take(&blkparse->held, blkparse->has_ended, event, &source->event_line) &&
           !blkparse->has_ended) {
        if (!trace_input_whole_line(&source->input, endings, &line, err) ||
            (line.text && !read_line(blkparse, source, &line, err)))
            return false;
        blkparse->has_ended = !line.text;
    }
    return true;
}

const struct trace_parser trace_blkparse_parser = {
    .format = TRACE_BLKPARSE,
    .state_bytes = sizeof(struct blkparse),
    .recognises = blkparse_recognises,
    .open = blkparse_open,
    .next = blkparse_next,
    .close = blkparse_close,
};
