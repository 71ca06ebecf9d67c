#include "fit/census.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/rng.h"
#include "base/units.h"

enum { FILE_SETS = 8192, FILE_WAYS = 4, FAMILY_SLOTS = 4 * CENSUS_FAMILIES };
#define ZONE_BYTES GIB

enum file_state { FILE_UNKNOWN, FILE_ABSENT, FILE_PRESENT, FILE_DIRECTORY };

/* What is remembered of a file, or of one zone of a disk. */
struct known_file {
    uint64_t key;
    uint64_t last_event;      /* 0: the entry is free */
    uint64_t family_key;      /* 0: not looked up */
    uint64_t size_bytes;      /* or TRACE_UNKNOWN */
    uint64_t lowest, highest; /* of the offsets that were touched */
    uint64_t last_start[FIT_WRITE + 1], last_end[FIT_WRITE + 1];
    uint16_t family;
    uint8_t state;
    bool is_counted;
};

struct census_tables {
    struct known_file files[FILE_SETS][FILE_WAYS];
    uint16_t family_slots[FAMILY_SLOTS]; /* open addressing; 0 is free */
    uint16_t free_families[CENSUS_FAMILIES];
    size_t free_count;
    uint64_t events;
    uint64_t second;
    double in_second;
};

/* ---- Families ---- */

/* A word that is long and has a digit in it is taken for a hash or a random name. */
static void make_pattern(const char *path, char pattern[TRACE_PATH_BYTES])
{
    enum { LEAST_HASH = 8 };
    char *out = pattern;

    for (const char *at = path; *at;) {
        const char *end = at;
        size_t digits = 0;

        for (; isalnum((unsigned char)*end); end++)
            digits += isdigit((unsigned char)*end) != 0;
        if (end - at >= LEAST_HASH && digits > 1) {
            *out++ = '#';
            at = end;
        }
        for (; at < end; at++)
            if (!isdigit((unsigned char)*at))
                *out++ = *at;
            else if (out == pattern || out[-1] != '#')
                *out++ = '#';
        if (*at)
            *out++ = *at++;
    }
    *out = '\0';
}

static bool is_in_system(const char *path)
{
    static const char *const folders[] = {
        "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "/etc/"
    };
    /* Servers that were built from source keep their data there. */
    bool found = false, is_local = text_starts_with(path, "/usr/local/") && !strstr(path, "/lib/");

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        found |= text_starts_with(path, folders[i]);
    return found && !is_local;
}

static uint16_t *family_slot(struct census *census, uint64_t key)
{
    uint16_t *slots = census->tables->family_slots;
    size_t at = key % FAMILY_SLOTS;

    while (slots[at] && census->families[slots[at]].key != key)
        at = (at + 1) % FAMILY_SLOTS;
    return &slots[at];
}

static uint16_t fold(struct census *census, struct census_family *light)
{
    struct behaviour behaviour = family_behaviour(&light->counts, (double)census->tables->events);
    struct census_family *into = &census->families[behaviour_number(behaviour)];

    family_merge(&into->counts, &light->counts);
    into->behaviour = behaviour;

    if (into->example)
        free(light->example);
    else
        into->example = light->example;
    *light = (struct census_family){ 0 };
    return (uint16_t)(into - census->families);
}

/* Folds the lighter half. One that is in use may yet turn out otherwise, so it counts as heavy. */
static void make_room(struct census *census)
{
    enum { OWN = CENSUS_FAMILIES - CENSUS_BEHAVIOURS, RECENT_EVENTS = 64 };
    struct census_tables *tables = census->tables;
    double weights[CENSUS_FAMILIES], sorted[OWN];
    uint16_t moved_to[CENSUS_FAMILIES];

    for (size_t i = CENSUS_BEHAVIOURS; i < CENSUS_FAMILIES; i++) {
        const struct census_family *family = &census->families[i];
        double age = (double)(tables->events - family->last_event);

        weights[i] = age < RECENT_EVENTS ? INFINITY : family_ops(&family->counts) / sqrt(age);
        sorted[i - CENSUS_BEHAVIOURS] = weights[i];
    }
    qsort(sorted, OWN, sizeof *sorted, compare_doubles);
    memset(tables->family_slots, 0, sizeof tables->family_slots);
    for (size_t i = 0; i < CENSUS_FAMILIES; i++) {
        moved_to[i] = (uint16_t)i;
        if (i < CENSUS_BEHAVIOURS)
            continue;
        if (weights[i] > sorted[OWN / 2]) {
            *family_slot(census, census->families[i].key) = (uint16_t)i;
        } else {
            moved_to[i] = fold(census, &census->families[i]);
            tables->free_families[tables->free_count++] = (uint16_t)i;
        }
    }
    for (size_t i = 0; i < census->sample.count; i++)
        census->sample.events[i].group = moved_to[census->sample.events[i].group];
}

static struct census_family *family_of(struct census *census, struct known_file *file,
                                       const char *path)
{
    struct census_tables *tables = census->tables;

    if (!file->family_key || census->families[file->family].key != file->family_key) {
        char pattern[TRACE_PATH_BYTES];

        make_pattern(path, pattern);
        file->family_key = rng_derive(trace_key(census->facts.has_disks ? path : pattern),
                                      file->state == FILE_DIRECTORY) |
                           UINT64_C(1) << 63;
        if (!*family_slot(census, file->family_key)) {
            if (tables->free_count == 0)
                make_room(census);

            uint16_t number = tables->free_families[--tables->free_count];

            *family_slot(census, file->family_key) = number;
            census->families[number].key = file->family_key;
            census->families[number].example = text_copy(path);
            census->families[number].counts.in_system = is_in_system(path);
        }
        file->family = *family_slot(census, file->family_key);
    }
    census->families[file->family].last_event = tables->events;
    return &census->families[file->family];
}

/* ---- Files ---- */

static struct known_file *find_file(struct census_tables *tables, uint64_t key)
{
    struct known_file *set = tables->files[rng_mix(key) % FILE_SETS], *oldest = set;

    for (struct known_file *file = set; file < set + FILE_WAYS; file++) {
        if (file->key == key && file->last_event) {
            file->last_event = tables->events;
            return file;
        }
        if (file->last_event < oldest->last_event)
            oldest = file;
    }
    *oldest = (struct known_file){ key, tables->events, .size_bytes = TRACE_UNKNOWN };
    return oldest;
}

static void set_state(struct known_file *file, enum file_state state)
{
    if ((file->state == FILE_DIRECTORY) != (state == FILE_DIRECTORY))
        file->family_key = 0;
    file->state = (uint8_t)state;
}

/* strace does not tell that a directory is one, when it is opened only to be flushed. */
static void note_parent(struct census_tables *tables, const char *path)
{
    const char *slash = strrchr(path, '/');
    char parent[TRACE_PATH_BYTES];

    if (!slash || slash == path)
        return;
    memcpy(parent, path, (size_t)(slash - path));
    parent[slash - path] = '\0';
    set_state(find_file(tables, trace_key(parent)), FILE_DIRECTORY);
}

static void count_file(struct census *census, struct known_file *file, struct family *family,
                       const char *path, bool is_new)
{
    if (file->is_counted)
        return;
    file->is_counted = true;
    if (file->state == FILE_DIRECTORY) {
        family->directories++;
        return;
    }
    family->files++;
    family->old_files += !is_new;
    family_note_name(family, file->key);
    if (!census->facts.has_disks)
        note_parent(census->tables, path);
}

/* ---- Operations ---- */

static bool creates(const struct known_file *file, const struct trace_event *event)
{
    if (event->flags & TRACE_CREATED)
        return true;
    return event->flags & TRACE_MAY_CREATE &&
           (file->state == FILE_ABSENT ||
            (file->state == FILE_UNKNOWN &&
             (event->file_bytes == 0 || event->file_bytes == TRACE_UNKNOWN)));
}

/* FIT_OP_COUNT for what is part of another operation. */
static enum fit_op op_of(const struct known_file *file, const struct trace_event *event)
{
    static const enum fit_op plain[TRACE_OP_COUNT] = {
        [TRACE_READ] = FIT_READ,
        [TRACE_WRITE] = FIT_WRITE,
        [TRACE_FLUSH_RANGE] = FIT_FLUSH_RANGE,
        [TRACE_TRIM] = FIT_TRIM,
        [TRACE_ALLOCATE] = FIT_ALLOCATE,
        [TRACE_TRUNCATE] = FIT_TRUNCATE,
        [TRACE_STAT] = FIT_STAT,
        [TRACE_TOUCH] = FIT_TOUCH,
        [TRACE_RENAME] = FIT_RENAME,
        [TRACE_DELETE] = FIT_DELETE,
        [TRACE_LINK] = FIT_LINK,
        [TRACE_MAKE_DIRECTORY] = FIT_MAKE_DIRECTORY,
        [TRACE_REMOVE_DIRECTORY] = FIT_REMOVE_DIRECTORY,
        [TRACE_MAP] = FIT_MAP,
    };
    bool is_directory = file->state == FILE_DIRECTORY;

    if (event->flags & TRACE_FAILED)
        return event->op == TRACE_OPEN || event->op == TRACE_STAT ? FIT_MISS : FIT_FAILURE;
    switch (event->op) {
    case TRACE_OPEN:
        return is_directory ? FIT_OP_COUNT : creates(file, event) ? FIT_CREATE : FIT_OPEN;
    case TRACE_CLOSE:
        return is_directory ? FIT_OP_COUNT : FIT_CLOSE;
    case TRACE_FLUSH:
    case TRACE_FLUSH_DATA:
        return event->flags & TRACE_FILE_SYSTEM ? FIT_FLUSH_ALL
               : is_directory                   ? FIT_FLUSH_DIRECTORY
                                                : FIT_FLUSH;
    case TRACE_LIST: /* a listing ends with a call that finds nothing */
        return event->length == 0 ? FIT_LIST : FIT_OP_COUNT;
    default:
        return (event->op == TRACE_WRITE || event->op == TRACE_TRIM) && event->length == 0
                   ? FIT_OP_COUNT
                   : plain[event->op];
    }
}

static void note_touched(struct known_file *file, struct family *family, uint64_t from, uint64_t to)
{
    uint64_t before = file->highest - file->lowest;

    family->data_files += file->highest == 0;
    file->lowest = file->highest == 0 ? from : min_u64(file->lowest, from);
    file->highest = max_u64(file->highest, to);
    family->touched_bytes += (double)(file->highest - file->lowest - before);
}

/* Returns the flags for the sample. */
static uint8_t count_transfer(struct known_file *file, struct family *family, enum fit_op op,
                              const struct trace_event *event, double calls)
{
    uint64_t end = event->offset + event->length;
    bool on_device = event->flags & TRACE_DEVICE;

    if (event->length == 0)
        return 0;
    size_mix_add(&family->sizes[op], event->length / (uint64_t)calls, calls);
    note_touched(file, family, on_device ? round_down(event->offset, ZONE_BYTES) : event->offset,
                 end);
    if (op == FIT_TRIM)
        return 0;

    bool appends =
        op == FIT_WRITE && !on_device && (event->flags & TRACE_APPEND || end > file->size_bytes);
    /* A log of whole pages writes its last one again as it fills. */
    uint64_t earliest = op == FIT_WRITE ? file->last_start[op] : file->last_end[op];

    if (appends || (event->offset >= earliest && event->offset <= file->last_end[op]))
        family->in_sequence[op] += calls;
    file->last_start[op] = event->offset;
    file->last_end[op] = end;
    if (op == FIT_WRITE && end > file->size_bytes)
        file->size_bytes = end;
    family->appends += appends ? calls : 0;
    family->direct += event->flags & TRACE_DIRECT ? calls : 0;
    family->direct_bytes += event->flags & TRACE_DIRECT ? (double)event->length : 0;
    family->lacking_flags += event->flags & TRACE_NO_FLAGS ? calls : 0;
    family->asynchronous += event->flags & TRACE_ASYNC ? calls : 0;
    family->on_device += on_device ? calls : 0;
    return appends ? SAMPLE_APPENDS : 0;
}

/* Returns whether the new name held a file. */
static bool follow_rename(struct census *census, const struct known_file *from,
                          const struct trace_file *to)
{
    enum file_state state = from->state;
    uint64_t size_bytes = from->size_bytes;
    struct known_file *file = find_file(census->tables, to->key);
    bool replaces = file->state == FILE_PRESENT;

    set_state(file, state);
    file->size_bytes = size_bytes;
    count_file(census, file, &family_of(census, file, to->path)->counts, to->path, true);
    return replaces;
}

static void count_second(struct census *census, uint64_t time_ns)
{
    struct census_tables *tables = census->tables;

    if (time_ns / NS_PER_S > tables->second) {
        tables->second = time_ns / NS_PER_S;
        tables->in_second = 0;
    }
    if (++tables->in_second > census->busiest_second)
        census->busiest_second = tables->in_second;
}

static void follow_state(struct known_file *file, enum fit_op op, const struct trace_event *event)
{
    if (op == FIT_CREATE || op == FIT_OPEN)
        file->last_end[FIT_READ] = file->last_end[FIT_WRITE] = file->last_start[FIT_WRITE] = 0;
    if (op == FIT_CREATE || op == FIT_TRUNCATE)
        file->size_bytes = op == FIT_TRUNCATE ? event->length : 0;
    if (event->file_bytes != TRACE_UNKNOWN)
        file->size_bytes = event->file_bytes;
    /* A file can be used through a descriptor after its name is gone. */
    if (op == FIT_DELETE || op == FIT_REMOVE_DIRECTORY || op == FIT_RENAME)
        set_state(file, FILE_ABSENT);
    else if (file->state == FILE_UNKNOWN ? op != FIT_FAILURE : op == FIT_CREATE || op == FIT_OPEN)
        set_state(file, op == FIT_MISS ? FILE_ABSENT : FILE_PRESENT);
}

/* What a call does besides, and a scenario needs a step for. */
static void count_implied(struct census *census, struct family *family, enum fit_op op,
                          struct sample_event call, double count)
{
    struct sample_event *place = sample_next(&census->sample);

    family->ops[op].count += count;
    if (place)
        *place =
            (struct sample_event){ add_capped(call.time_ns, call.duration_ns), .file = call.file,
                                   .thread = call.thread, .group = call.group, .op = (uint8_t)op };
}

static void count_event(struct census *census, const struct trace_event *event)
{
    /* Of a disk, only the zones that are used count towards its size. */
    uint64_t zone = event->flags & TRACE_DEVICE ? event->offset / ZONE_BYTES : 0;
    struct known_file *file = find_file(census->tables, event->file.key + zone);

    if (!(event->flags & TRACE_FAILED) &&
        (event->flags & TRACE_DIRECTORY || event->op == TRACE_LIST ||
         event->op == TRACE_MAKE_DIRECTORY || event->op == TRACE_REMOVE_DIRECTORY))
        set_state(file, FILE_DIRECTORY);

    enum fit_op op = op_of(file, event);
    struct family *family = &family_of(census, file, event->file.path)->counts;

    if (event->op == TRACE_LIST)
        family->ops[FIT_LIST].bytes += (double)event->length;
    if (op == FIT_OP_COUNT)
        return;

    struct op_sum *sum = &family->ops[op];
    struct sample_event kept = { event->time_ns,          event->duration_ns,
                                 event->offset,           .file = (uint32_t)event->file.key,
                                 .thread = event->thread, .op = (uint8_t)op };
    double calls = 1;

    if (op != FIT_MISS && op != FIT_FAILURE && op != FIT_FLUSH_ALL)
        count_file(census, file, family, event->file.path, op == FIT_CREATE);
    if (op < FIT_SIZED_OPS) {
        calls = (double)max_u64(divide_up(event->length, CENSUS_MOST_BYTES), 1);
        kept.length = (uint32_t)(event->length / (uint64_t)calls);
        kept.flags = count_transfer(file, family, op, event, calls);
        sum->bytes += (double)event->length;
    } else if (op == FIT_CLOSE) {
        kept.offset = file->size_bytes == TRACE_UNKNOWN ? file->highest : file->size_bytes;
    } else if (op == FIT_RENAME && follow_rename(census, file, &event->to)) {
        kept.flags = SAMPLE_REPLACES;
        family->replacements++;
    }
    if (op == FIT_RENAME)
        kept.offset = (uint32_t)event->to.key;
    sum->count += calls;
    sum->busy_ns += (double)event->duration_ns;
    sum->longest_ns = max_u64(sum->longest_ns, event->duration_ns);
    family->data_flushes += event->op == TRACE_FLUSH_DATA && op != FIT_FAILURE;
    census->maps_for_writing |= op == FIT_MAP && event->flags & TRACE_WRITABLE;
    follow_state(file, op, event);
    count_second(census, event->time_ns);

    struct sample_event *place = sample_next(&census->sample);

    kept.group = file->family;
    if (place)
        *place = kept;
    if (op == FIT_OPEN && event->flags & TRACE_EMPTIED) {
        file->size_bytes = 0;
        count_implied(census, family, FIT_TRUNCATE, kept, 1);
    }
    if (op == FIT_WRITE && event->flags & TRACE_SYNC)
        count_implied(census, family, FIT_DURABLE, kept, calls);
}

void census_add(struct census *census, const struct trace_event *event)
{
    struct trace_event part = *event;

    census->tables->events++;
    if (census->facts.has_disks)
        part.flags |= TRACE_DEVICE;
    if (event->op == TRACE_COPY) {
        part.op = TRACE_READ;
        part.duration_ns /= 2;
        count_event(census, &part);
        part.op = TRACE_WRITE;
        part.time_ns = add_capped(part.time_ns, part.duration_ns);
        part.file = event->to;
        part.file_bytes = TRACE_UNKNOWN;
    }
    count_event(census, &part);
}

void census_open(struct census *census, const struct trace_facts *facts)
{
    *census = (struct census){ .facts = *facts,
                               .families = memory_zeroed(CENSUS_FAMILIES, sizeof *census->families),
                               .tables = memory_zeroed(1, sizeof *census->tables) };
    for (size_t i = CENSUS_FAMILIES; i-- > CENSUS_BEHAVIOURS;)
        census->tables->free_families[census->tables->free_count++] = (uint16_t)i;
}

void census_finish(struct census *census, const struct trace_facts *facts)
{
    census->facts = *facts;
    for (size_t i = CENSUS_BEHAVIOURS; i < CENSUS_FAMILIES; i++)
        if (census->families[i].example)
            census->families[i].behaviour =
                family_behaviour(&census->families[i].counts, (double)census->tables->events);
    sample_finish(&census->sample);
}

void census_free(struct census *census)
{
    for (size_t i = 0; census->families && i < CENSUS_FAMILIES; i++)
        free(census->families[i].example);
    free(census->families);
    free(census->tables);
    sample_free(&census->sample);
    *census = (struct census){ 0 };
}
