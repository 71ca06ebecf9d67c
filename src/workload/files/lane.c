#include "workload/files/lane.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "workload/files/files.h"
#include "workload/files/result.h"

#define INLINE static inline __attribute__((always_inline))

#define LIST_BYTES (32 * KIB) /* as the C library's readdir asks for */
/* Small enough for each call to show the watchdog some progress. */
#define KERNEL_COPY_BYTES (64 * MIB)
#define BUSY_PAUSE_NS (100 * NS_PER_US)
/* A thread that only starves must not take the CPU from those that could feed it. */
#define STARVED_PAUSE_NS NS_PER_MS
enum { STARVED_BEFORE_PAUSE = 16 };

/* An entry that the scenario has claimed. */
struct held {
    struct population *population; /* NULL: nothing is held */
    uint32_t index;
    int directory;
    int fd;
    bool opened; /* by this scenario; a KeepOpen file has a descriptor without that */
    bool writes; /* it was opened for that */
    bool evicts; /* before it is closed */
    uint64_t position;
};

struct files_lane {
    struct files_workload *files;
    uint32_t thread;
    struct rng rng;
    struct payload payload;
    char *fixed_data;
    char *list_buffer;
    uint64_t weights; /* of all scenarios */
    uint64_t stamp_key, created_files;
    uint32_t starved_in_a_row;

    const struct scenario_spec *scenario;
    const struct step_spec *step, *steps_end;
    uint32_t repeats_done;
    uint32_t phase; /* within this repeat of the step; 0 before its pick */
    bool starved, has_worked;
    uint64_t turn, turns_end; /* the scenario's part of the Passes */

    /* One for each of the scenario's picks, followed by open files whose pick was made again. */
    struct held *held;
    uint32_t held_count;
    struct held other; /* a new name, or an entry of a list */

    /* The Read, Write or Copy under way. A List counts its entries in the first two. */
    uint64_t offset, end_offset;
    bool grows;
    bool closes_source;
    uint64_t copied_bytes, unwritten_bytes; /* of the block that a Copy has read */
    uint64_t read_token;

    struct file_call call;
    struct held *subject; /* of the call */
    char name[SET_NAME_BYTES], to_name[SET_NAME_BYTES];
};

enum progress { ISSUED, STEP_OVER, STARVED };

/* ---- Requests ---- */

INLINE enum progress issue(struct files_lane *lane, struct work *work, struct held *subject,
                           enum file_action action, uint32_t op)
{
    lane->subject = subject;
    lane->call.action = action;
    lane->call.fd = subject->fd;
    lane->has_worked = true;
    work->op = op;
    work->request.call = &lane->call;
    work->request.bytes = 0;
    return ISSUED;
}

INLINE enum progress issue_by_name(struct files_lane *lane, struct work *work, struct held *subject,
                                   enum file_action action, enum operation op)
{
    lane->call.directory = subject->directory;
    lane->call.name = population_name(subject->population, subject->index, lane->name);
    return issue(lane, work, subject, action, op);
}

static enum progress issue_pause(struct work *work, uint64_t pause_ns)
{
    work->op = PAUSE;
    work->pause_ns = pause_ns;
    return ISSUED;
}

/* Whether what is read of the file is to leave the page cache before its next turn. */
static bool is_read_once(const struct files_workload *files, const struct held *file)
{
    return files->drops_cache &&
           set_goes_in_passes(files->spec, file->population->set->spec, files->passes);
}

static enum progress issue_open(struct files_lane *lane, struct work *work, struct held *file,
                                bool creates, bool reads, bool writes)
{
    const struct files_workload *files = lane->files;

    lane->call.flags = (!writes && !creates ? O_RDONLY
                        : reads             ? O_RDWR
                                            : O_WRONLY) |
                       (reads || writes ? files->open_flags & O_DIRECT : 0) |
                       (writes ? files->open_flags & O_DSYNC : 0);
    file->writes = creates || writes;
    file->evicts = reads && is_read_once(files, file);
    file->position = 0;
    __builtin_prefetch(population_entry(file->population, file->index));
    return issue_by_name(lane, work, file, creates ? FILE_CREATE : FILE_OPEN,
                         creates ? OP_CREATE : OP_OPEN);
}

static enum progress issue_evict(struct files_lane *lane, struct work *work, struct held *file)
{
    file->evicts = false;
    return issue(lane, work, file, FILE_EVICT, UNTIMED);
}

INLINE enum progress close_file(struct files_lane *lane, struct work *work, struct held *file)
{
    if (!file->opened)
        return STEP_OVER;
    return file->evicts ? issue_evict(lane, work, file)
                        : issue(lane, work, file, FILE_CLOSE, OP_CLOSE);
}

/* ---- Picks ---- */

INLINE void release(struct held *held)
{
    if (held->population)
        population_release(held->population, held->index);
    held->population = NULL;
}

INLINE void hold(struct held *held, struct population *population, uint32_t index)
{
    const int *kept_fds = population->set->kept_fds;

    *held = (struct held){ population, index, population_directory(population, index),
                           .fd = kept_fds ? kept_fds[index - population->first] : -1 };
}

/* Makes room for a pick that is made again. A file that is still open stays so. */
INLINE void set_aside(struct files_lane *lane, struct held *held)
{
    if (held->opened)
        lane->held[lane->held_count++] = *held;
    else
        release(held);
    held->population = NULL;
    held->opened = false;
}

static enum progress starve(struct files_lane *lane, const struct population *population)
{
    atomic_store_explicit(&lane->files->starved_set,
                          (uint32_t)(population - lane->files->populations), memory_order_relaxed);
    return STARVED;
}

INLINE enum progress pick_from(struct files_lane *lane, struct population *population,
                               struct wish wish, struct held *held)
{
    uint32_t index;

    if (!population_pick(population, population_share(population, lane->thread), wish, &lane->rng,
                         &index))
        return starve(lane, population);
    hold(held, population, index);
    return STEP_OVER;
}

static bool takes_turn(const struct files_workload *files, const struct step_spec *step)
{
    return step_picks(step) && step->set == files->spec->first_set &&
           step_takes_free_name(step) == files->passes_take_free_names;
}

static bool holds_any(const struct files_lane *lane)
{
    for (uint32_t i = 0; i < lane->held_count; i++)
        if (lane->held[i].population && lane->held[i].population->needs_claims)
            return true;
    return false;
}

/* Another thread may still be at the file's turn in the last pass. Waiting for it is safe only for
 * a thread that nobody can be waiting for. */
static enum progress pick_by_turn(struct files_lane *lane, struct work *work, struct wish wish,
                                  struct held *held)
{
    struct population *population = &lane->files->populations[lane->step->set];
    uint32_t index = population_pass_index(population, population_share(population, lane->thread),
                                           lane->files->passes_take_free_names, lane->turn);
    enum claim claim = population_claim(population, index, wish);

    if (claim == CLAIM_BUSY && !holds_any(lane))
        return issue_pause(work, BUSY_PAUSE_NS);
    if (claim != CLAIM_MADE)
        return starve(lane, population);
    lane->turn++;
    hold(held, population, index);
    return STEP_OVER;
}

INLINE enum progress pick_for_step(struct files_lane *lane, struct work *work)
{
    const struct step_spec *step = lane->step;
    const struct pick_spec *pick = &lane->scenario->picks[step->pick];
    struct held *held = &lane->held[step->pick];
    struct wish wish = { step_takes_free_name(step) ? HOLDS_NOTHING
                         : pick->either             ? HOLDS_FILE | HOLDS_DIRECTORY
                         : pick->directory          ? HOLDS_DIRECTORY
                                                    : HOLDS_FILE,
                         pick->alone };

    set_aside(lane, held);
    if (lane->turn < lane->turns_end && takes_turn(lane->files, step))
        return pick_by_turn(lane, work, wish, held);
    return pick_from(lane, &lane->files->populations[step->set], wish, held);
}

static enum progress pick_free_name(struct files_lane *lane, struct population *population,
                                    struct held *held)
{
    set_aside(lane, held);
    return pick_from(lane, population, (struct wish){ HOLDS_NOTHING, true }, held);
}

/* ---- Moving data ---- */

static struct file_entry *entry_of(const struct held *file)
{
    return population_entry(file->population, file->index);
}

static struct file_stamps *stamps_of(const struct held *file)
{
    return population_stamps(file->population, file->index);
}

static uint64_t unit_of(const struct held *file)
{
    return file->population->set->unit_bytes;
}

static uint64_t block_for(const struct files_lane *lane, const struct held *file)
{
    uint64_t bytes = lane->step->block_bytes ? lane->step->block_bytes : lane->files->block_bytes;

    return unit_of(file) > 1 ? round_up(bytes, unit_of(file)) : bytes;
}

static uint64_t stated_bytes(struct files_lane *lane, const struct held *file)
{
    return size_draw(&lane->step->bytes, unit_of(file), rng_next(&lane->rng));
}

/* The threads share a KeepOpen file's cursor, as they do a database's log. */
static uint64_t take_from_cursor(const struct held *file, uint64_t bytes, uint64_t size_bytes)
{
    _Atomic uint64_t *cursor = &file->population->cursors[file->index - file->population->first];
    uint64_t seen = atomic_load(cursor), offset;

    do
        offset = seen + bytes > size_bytes ? 0 : seen;
    while (!atomic_compare_exchange_weak(cursor, &seen, round_up(offset + bytes, unit_of(file))));
    return offset;
}

/* Where a transfer of so many bytes begins, unless it appends. */
static uint64_t place_transfer(struct files_lane *lane, const struct held *file, uint64_t bytes,
                               uint64_t size_bytes)
{
    const struct step_spec *step = lane->step;
    uint64_t last_offset = size_bytes - min_u64(bytes, size_bytes);

    switch (step->at) {
    case AT_START:
        return 0;
    case AT_END:
        return round_down(last_offset, unit_of(file));
    case AT_RANDOM: {
        uint64_t align_bytes = min_u64(round_up(max_u64(step->bytes.least_bytes, 1), unit_of(file)),
                                       block_for(lane, file));

        return rng_below(&lane->rng, last_offset / align_bytes + 1) * align_bytes;
    }
    default:
        return file->population->cursors ? take_from_cursor(file, bytes, size_bytes)
                                         : file->position;
    }
}

static void begin_read(struct files_lane *lane, struct held *file)
{
    uint64_t size_bytes = atomic_load(&entry_of(file)->size_bytes);
    uint64_t bytes = lane->step->has_bytes ? stated_bytes(lane, file) : size_bytes;

    lane->offset = place_transfer(lane, file, bytes, size_bytes);
    lane->end_offset = min_u64(lane->offset + bytes, size_bytes);
    /* A KeepOpen file is never closed, so it goes when no further read of this size fits. */
    if (!file->opened)
        file->evicts = lane->end_offset + bytes > size_bytes && is_read_once(lane->files, file);
}

static void begin_write(struct files_lane *lane, const struct held *file)
{
    const struct step_spec *step = lane->step;
    const struct file_stamps *stamps = stamps_of(file);
    struct file_entry *entry = entry_of(file);
    /* Verify can tell an overwrite from what was there only within the file's room. */
    uint64_t limit = stamps ? stamps->room_bytes : UINT64_MAX;
    uint64_t size_bytes = min_u64(atomic_load(&entry->size_bytes), limit);
    bool goes_on = step->at == AT_NEXT && file->position >= size_bytes;
    uint64_t bytes = step->has_bytes ? stated_bytes(lane, file)
                     : step->appends || goes_on || size_bytes == 0
                         ? set_size_of(file->population->set, file->index)
                         : size_bytes - (step->at == AT_NEXT ? file->position : 0);

    if (stamps)
        entry_mark_written(entry);
    if (step->appends) {
        lane->offset = entry_begin_append(entry, bytes);
        lane->end_offset = lane->offset + bytes;
        lane->grows = true;
        return;
    }
    bytes = min_u64(bytes, limit);
    lane->offset = min_u64(place_transfer(lane, file, bytes, size_bytes), limit - bytes);
    lane->end_offset = lane->offset + bytes;
    lane->grows = lane->end_offset > size_bytes;
    if (lane->grows)
        entry_begin_growth(entry, lane->end_offset);
}

static enum progress issue_transfer(struct files_lane *lane, struct work *work, struct held *file,
                                    enum file_action action, enum operation op, uint64_t bytes)
{
    issue(lane, work, file, action, op);
    lane->call.offset = lane->offset;
    lane->call.bytes = bytes;
    work->request.bytes = (uint32_t)bytes;
    return ISSUED;
}

static enum progress issue_read(struct files_lane *lane, struct work *work, struct held *file)
{
    uint64_t bytes = min_u64(lane->end_offset - lane->offset, block_for(lane, file));

    issue_transfer(lane, work, file, FILE_READ, OP_READ, bytes);
    lane->call.buffer = work->buffer;
    /* One of the user's own files may end anywhere, and direct I/O must ask for whole sectors. */
    if (unit_of(file) > 1)
        lane->call.bytes = round_up(bytes, unit_of(file));
    if (stamps_of(file))
        lane->read_token = stamps_begin_read(stamps_of(file), lane->offset, bytes);
    return ISSUED;
}

static enum progress issue_write(struct files_lane *lane, struct work *work, struct held *file,
                                 char *data, uint64_t bytes)
{
    lane->call.buffer = data;
    if (stamps_of(file))
        stamps_begin_write(stamps_of(file), data, lane->offset, bytes);
    return issue_transfer(lane, work, file, FILE_WRITE, OP_WRITE, bytes);
}

static enum progress do_read(struct files_lane *lane, struct work *work, struct held *file,
                             bool begins)
{
    if (begins)
        begin_read(lane, file);
    if (lane->offset < lane->end_offset)
        return issue_read(lane, work, file);
    file->position = lane->offset;
    return file->evicts && !file->opened ? issue_evict(lane, work, file) : STEP_OVER;
}

static enum progress do_write(struct files_lane *lane, struct work *work, struct held *file,
                              bool begins)
{
    if (begins)
        begin_write(lane, file);
    if (lane->offset < lane->end_offset) {
        uint64_t bytes = min_u64(lane->end_offset - lane->offset, block_for(lane, file));

        return issue_write(
            lane, work, file,
            payload_next(&lane->payload, lane->fixed_data, work->buffer, bytes, lane->offset),
            bytes);
    }
    if (lane->grows)
        entry_end_growth(entry_of(file));
    file->position = lane->offset;
    return STEP_OVER;
}

static void begin_copy(struct files_lane *lane, const struct held *source, const struct held *copy)
{
    lane->offset = lane->unwritten_bytes = 0;
    lane->end_offset = atomic_load(&entry_of(source)->size_bytes);
    if (!stamps_of(copy))
        return;
    entry_mark_written(entry_of(copy));
    if (lane->step->method == COPY_KERNEL)
        stamps_renew(stamps_of(copy), stamps_of(source)->base);
}

/* STEP_OVER once all data is copied. */
static enum progress copy_data(struct files_lane *lane, struct work *work, struct held *source,
                               struct held *copy)
{
    const struct step_spec *step = lane->step;

    if (lane->unwritten_bytes > 0)
        return issue_write(lane, work, copy, work->buffer + lane->copied_bytes,
                           lane->unwritten_bytes);
    if (lane->offset >= lane->end_offset)
        return STEP_OVER;
    if (step->method == COPY_READ_WRITE)
        return issue_read(lane, work, source);
    issue_transfer(lane, work, copy, FILE_COPY, OP_COPY,
                   min_u64(lane->end_offset - lane->offset,
                           step->block_bytes ? block_for(lane, copy) : KERNEL_COPY_BYTES));
    lane->call.fd = source->fd;
    lane->call.to_fd = copy->fd;
    return ISSUED;
}

static enum progress do_copy(struct files_lane *lane, struct work *work, struct held *source)
{
    enum { OPENING = 1, CREATING, BEGINNING, COPYING, CLOSING };
    const struct step_spec *step = lane->step;
    struct held *copy = &lane->held[step->new_pick];

    if (lane->phase == OPENING) {
        if (pick_free_name(lane, &lane->files->populations[step->to_set], copy) == STARVED)
            return STARVED;
        lane->phase = CREATING;
        lane->closes_source = source->fd < 0;
        if (lane->closes_source)
            return issue_open(lane, work, source, false, true, false);
    }
    if (lane->phase == CREATING) {
        lane->phase = BEGINNING;
        return issue_open(lane, work, copy, true, step->for_reading, true);
    }
    if (lane->phase == BEGINNING) {
        lane->phase = COPYING;
        begin_copy(lane, source, copy);
    }
    if (lane->phase == COPYING) {
        if (copy_data(lane, work, source, copy) == ISSUED)
            return ISSUED;
        lane->phase = CLOSING;
        entry_set_size(entry_of(copy), copy->position = lane->offset);
        if (entry_is_in_doubt(entry_of(source), DOUBT_OF_DATA))
            entry_doubt(entry_of(copy), DOUBT_OF_DATA);
    }
    return lane->closes_source ? close_file(lane, work, source) : STEP_OVER;
}

static enum progress issue_truncate(struct files_lane *lane, struct work *work, struct held *file)
{
    lane->call.offset = stated_bytes(lane, file);
    /* A hole would have no stamps. */
    if (stamps_of(file))
        lane->call.offset = min_u64(lane->call.offset, atomic_load(&entry_of(file)->size_bytes));
    return issue_by_name(lane, work, file, FILE_TRUNCATE, OP_TRUNCATE);
}

/* ---- Names ---- */

static enum progress issue_missing_stat(struct files_lane *lane, struct work *work)
{
    const struct step_spec *step = lane->step;
    struct population *population = step->set != NO_SET ? &lane->files->populations[step->set]
                                                        : lane->held[step->pick].population;
    const struct share *share = population_share(population, lane->thread);
    uint32_t index = step->set != NO_SET
                         ? share->first + (uint32_t)rng_below(&lane->rng, share->count)
                         : lane->held[step->pick].index;
    struct held *beside = &lane->other;

    hold(beside, population, index);
    lane->call.directory = beside->directory;
    set_missing_name(population->set, index, lane->name);
    lane->call.name = lane->name;
    return issue(lane, work, beside, FILE_STAT, OP_STAT);
}

static enum progress issue_rename(struct files_lane *lane, struct work *work, struct held *file)
{
    bool replaces = lane->step->to_set != NO_SET;
    struct population *to =
        replaces ? &lane->files->populations[lane->step->to_set] : file->population;

    if (pick_from(lane, to, (struct wish){ replaces ? HOLDS_FILE : HOLDS_NOTHING, true },
                  &lane->other) == STARVED)
        return STARVED;
    lane->call.to_fd = lane->other.directory;
    lane->call.to_name = population_name(to, lane->other.index, lane->to_name);
    return issue_by_name(lane, work, file, replaces ? FILE_REPLACE : FILE_RENAME, OP_RENAME);
}

static void end_rename(struct files_lane *lane, struct held *file)
{
    struct held *name = &lane->other;

    population_move(file->population, file->index, name->population, name->index);
    release(file);
    file->population = name->population;
    file->index = name->index;
    file->directory = name->directory;
    name->population = NULL;
}

/* Where the scenario itself has an entry that exists, or NULL. */
static struct held *find_own(struct files_lane *lane, const struct population *population,
                             uint32_t index)
{
    for (struct held *held = lane->held; held < lane->held + lane->held_count; held++)
        if (held->population == population && held->index == index)
            return entry_exists(entry_of(held)) ? held : NULL;
    return NULL;
}

/* The entries come from the population, not from the listing, so that each can be claimed. */
static enum progress do_list(struct files_lane *lane, struct work *work, struct held *file,
                             bool begins)
{
    struct population *population = file->population;

    if (begins) {
        lane->offset = lane->end_offset = 0;
        if (lane->step->stats_entries) {
            struct index_range leaf =
                set_leaf_range(population->set, set_leaf_of(population->set, file->index));

            lane->offset = max_u64(leaf.first, population->first);
            lane->end_offset = min_u64(leaf.end, population->first + population->count);
        }
        lane->call.buffer = lane->list_buffer;
        lane->call.bytes = LIST_BYTES;
        return issue_by_name(lane, work, file, FILE_LIST, OP_LIST);
    }
    release(&lane->other);
    while (lane->offset < lane->end_offset) {
        uint32_t index = (uint32_t)lane->offset++;
        struct held *own = find_own(lane, population, index);

        if (own)
            return issue_by_name(lane, work, own, FILE_STAT, OP_STAT);
        if (population_claim(population, index,
                             (struct wish){ .types = HOLDS_FILE | HOLDS_DIRECTORY }) ==
            CLAIM_MADE) {
            hold(&lane->other, population, index);
            return issue_by_name(lane, work, &lane->other, FILE_STAT, OP_STAT);
        }
    }
    return STEP_OVER;
}

static enum progress issue_make_directory(struct files_lane *lane, struct work *work,
                                          struct held *current)
{
    struct held *made = &lane->held[lane->step->new_pick];

    if (made != current && pick_free_name(lane, current->population, made) == STARVED)
        return STARVED;
    return issue_by_name(lane, work, made, FILE_MAKE_DIRECTORY, OP_MKDIR);
}

/* ---- From step to step ---- */

/* For the steps that are a single request. */
INLINE enum progress issue_step(struct files_lane *lane, struct work *work, struct held *file)
{
    const struct step_spec *step = lane->step;

    switch (step->kind) {
    case DO_CREATE:
    case DO_OPEN:
        return issue_open(lane, work, file, step->kind == DO_CREATE, step->for_reading,
                          step->for_writing);
    case DO_FLUSH:
        return issue(lane, work, file, step->flush == FLUSH_DATA ? FILE_SYNC_DATA : FILE_SYNC,
                     OP_FLUSH);
    case DO_FLUSH_DIRECTORY:
        lane->call.flags = step->flush == FLUSH_DATA ? O_DSYNC : 0;
        return issue_by_name(lane, work, file, FILE_SYNC_DIRECTORY, OP_FLUSH);
    case DO_STAT:
        return step->missing ? issue_missing_stat(lane, work)
                             : issue_by_name(lane, work, file, FILE_STAT, OP_STAT);
    case DO_TOUCH:
        return issue_by_name(lane, work, file, FILE_TOUCH, OP_TOUCH);
    case DO_TRUNCATE:
        return issue_truncate(lane, work, file);
    case DO_RENAME:
        return issue_rename(lane, work, file);
    case DO_DELETE:
        return issue_by_name(lane, work, file, FILE_DELETE, OP_DELETE);
    case DO_MAKE_DIRECTORY:
        return issue_make_directory(lane, work, file);
    case DO_REMOVE_DIRECTORY:
        return issue_by_name(lane, work, file, FILE_REMOVE_DIRECTORY, OP_RMDIR);
    default:
        return issue_pause(work, step->think_ns);
    }
}

/* Is called again after each request that it issues. */
INLINE enum progress go_on_with_step(struct files_lane *lane, struct work *work)
{
    const struct step_spec *step = lane->step;
    /* A step without a pick, such as Think, does not look at it. */
    struct held *file = &lane->held[step->pick < lane->held_count ? step->pick : 0];
    bool begins = lane->phase == 0;

    if (begins && step_picks(step)) {
        enum progress picking = pick_for_step(lane, work);

        if (picking != STEP_OVER)
            return picking;
    }
    lane->phase += begins;
    switch (step->kind) {
    case DO_CLOSE:
        return close_file(lane, work, file);
    case DO_READ:
        return do_read(lane, work, file, begins);
    case DO_WRITE:
        return do_write(lane, work, file, begins);
    case DO_COPY:
        return do_copy(lane, work, file);
    case DO_LIST:
        return do_list(lane, work, file, begins);
    default:
        return begins ? issue_step(lane, work, file) : STEP_OVER;
    }
}

/* So that a long scenario keeps no file from the others that it has done with. */
INLINE void release_if_done(struct files_lane *lane, uint32_t pick)
{
    if (pick < lane->held_count && !lane->held[pick].opened &&
        lane->scenario->steps + lane->scenario->picks[pick].last_step == lane->step)
        release(&lane->held[pick]);
}

/* Puts the scenario's next request in the work. False when it has none left. */
INLINE bool advance(struct files_lane *lane, struct work *work)
{
    while (lane->step < lane->steps_end) {
        enum progress progress = go_on_with_step(lane, work);

        if (progress == ISSUED)
            return true;
        lane->phase = 0;
        if (progress == STARVED) {
            lane->starved = true;
            lane->step = lane->steps_end;
        } else if (++lane->repeats_done == lane->step->repeat) {
            release_if_done(lane, lane->step->pick);
            release_if_done(lane, lane->step->new_pick);
            lane->repeats_done = 0;
            lane->step++;
        }
    }
    for (; lane->held_count > 0; lane->held_count--) {
        struct held *last = &lane->held[lane->held_count - 1];

        if (close_file(lane, work, last) == ISSUED)
            return true;
        release(last);
    }
    return false;
}

/* A cycle has as many places as the sum of the weights. The lightest scenario takes its own at even
 * distances, each in the middle of its stretch. The next does the same with the places that are
 * left, and so on, which leaves the first place to the heaviest. */
static uint32_t scenario_in_turn(struct files_lane *lane)
{
    struct files_workload *files = lane->files;
    uint64_t places = lane->weights;
    uint64_t place =
        atomic_fetch_add_explicit(&files->next_scenario, 1, memory_order_relaxed) % places;

    for (const uint8_t *number = files->lightest_first;; number++) {
        uint64_t weight = files->spec->scenarios[*number].weight;
        wide_t reached = (wide_t)place * weight + (places - 1) / 2;

        if (reached % places + weight >= places)
            return *number;
        place -= (uint64_t)(reached / places);
        places -= weight;
    }
}

INLINE uint32_t draw_scenario(struct files_lane *lane)
{
    const struct files_spec *spec = lane->files->spec;
    uint32_t number = 0;

    if (spec->scenario_count == 1)
        return 0;
    if (spec->take_turns)
        return scenario_in_turn(lane);
    for (uint64_t ticket = rng_below(&lane->rng, lane->weights);
         ticket >= spec->scenarios[number].weight; number++)
        ticket -= spec->scenarios[number].weight;
    return number;
}

static uint64_t turns_in(const struct files_workload *files, const struct share *share)
{
    return (uint64_t)files->passes *
           population_pass_length(&files->populations[files->spec->first_set], share,
                                  files->passes_take_free_names);
}

/* All of a scenario's turns are taken at once, so that only the last can reach beyond the Passes.
 * False if they are over. */
static bool take_turns(struct files_lane *lane)
{
    const struct files_workload *files = lane->files;
    struct share *share =
        population_share(&files->populations[files->spec->first_set], lane->thread);
    uint64_t count = 0;

    for (const struct step_spec *step = lane->step; step < lane->steps_end; step++)
        count += takes_turn(files, step) ? step->repeat : 0;
    lane->turn = atomic_fetch_add(&share->next_turn, count);
    lane->turns_end = lane->turn + count;
    return lane->turn < turns_in(files, share);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table sets the types */
static enum next begin_scenario(void *opened, struct work *work, uint64_t *when_ns)
{
    struct files_lane *lane = opened;
    uint32_t number = draw_scenario(lane);
    const struct scenario_spec *scenario = &lane->files->spec->scenarios[number];

    (void)when_ns;
    lane->scenario = scenario;
    lane->step = scenario->steps;
    lane->steps_end = scenario->steps + scenario->step_count;
    if (lane->files->passes > 0 && !take_turns(lane))
        return NEXT_END;
    lane->held_count = (uint32_t)scenario->pick_count;
    lane->repeats_done = 0;
    lane->starved = lane->has_worked = false;
    work->chain_op = OP_COUNT + number;
    work->chain_bytes = 0;
    if (!advance(lane, work))
        issue_pause(work, lane->starved_in_a_row >= STARVED_BEFORE_PAUSE ? STARVED_PAUSE_NS : 0);
    return NEXT_READY;
}

/* ---- Results ---- */

/* Whatever the scenario was writing may be incomplete, or still in a cache that will drop it. */
static void doubt_data(struct files_lane *lane)
{
    enum file_action action = lane->call.action;
    bool is_cached = !(lane->files->open_flags & (O_DIRECT | O_DSYNC));
    bool overwrites = lane->step < lane->steps_end && lane->step->kind == DO_WRITE && !lane->grows;

    /* Verify's ledger knows just which sectors a failed overwrite leaves open. */
    if (action == FILE_WRITE && overwrites && !is_cached)
        return;
    for (const struct held *held = lane->held; held < lane->held + lane->held_count; held++)
        if (held->population && held->writes && (held->opened || held == lane->subject) &&
            action != FILE_OPEN && action != FILE_CREATE)
            entry_doubt(entry_of(held), DOUBT_OF_DATA);
    if (action == FILE_WRITE || action == FILE_SYNC || action == FILE_SYNC_DATA ||
        action == FILE_TRUNCATE)
        entry_doubt(entry_of(lane->subject), DOUBT_OF_DATA);
    if (action == FILE_REPLACE)
        entry_doubt(entry_of(&lane->other), DOUBT_OF_DATA);
    if (action == FILE_WRITE && lane->step->kind == DO_WRITE && lane->grows)
        entry_end_growth(entry_of(lane->subject));
}

/* A name that is found taken may be someone else's by now, and is never touched again. */
static void doubt_names(struct files_lane *lane, int errnum)
{
    enum file_action action = lane->call.action;
    bool renames = action == FILE_RENAME || action == FILE_REPLACE;
    struct file_entry *entry = entry_of(lane->subject);

    if (errnum == EEXIST || errnum == FILE_NOT_OURS ||
        (errnum == ENOENT && entry_is_in_doubt(entry, DOUBT_OF_NAME))) {
        entry_give_up(renames && errnum == EEXIST ? entry_of(&lane->other) : entry);
    } else if (errnum != ENOENT &&
               (renames || action == FILE_CREATE || action == FILE_DELETE ||
                action == FILE_MAKE_DIRECTORY || action == FILE_REMOVE_DIRECTORY)) {
        entry_doubt(entry, DOUBT_OF_NAME);
    }
}

/* Whether the call found less than a file is known to hold. */
static bool shows_loss(const struct files_lane *lane, int32_t result)
{
    enum file_action action = lane->call.action;
    const struct file_entry *entry = entry_of(lane->subject);

    if (result == 0)
        return action == FILE_READ || action == FILE_COPY;
    return result == -ENOENT && entry_exists(entry) && !entry_is_in_doubt(entry, DOUBT_OF_NAME);
}

static enum step fail(struct files_lane *lane, struct completion *completion)
{
    int32_t result = completion->result;
    enum step step =
        result_failed(lane->subject->population, lane->subject->index, &lane->call, completion);

    /* The stat of a missing name has claimed nothing. */
    if (result == -ECANCELED || (lane->call.action == FILE_STAT && lane->step->missing))
        return step;
    if (lane->files->verifies && shows_loss(lane, result))
        return STEP_WRONG_DATA;
    doubt_data(lane);
    doubt_names(lane, -result);
    return step;
}

static enum step end_read(struct files_lane *lane, struct work *work, struct completion *completion)
{
    const struct held *file = lane->subject;
    uint64_t bytes = min_u64((uint64_t)completion->result, work->request.bytes);

    if (lane->step->kind == DO_COPY) {
        lane->copied_bytes = 0;
        lane->unwritten_bytes = round_up(bytes, unit_of(file));
    } else {
        lane->offset += bytes;
        work->chain_bytes += bytes;
    }
    return stamps_of(file) ? result_of_read(file->population, file->index, &lane->call,
                                            lane->read_token, completion)
                           : STEP_FINISHED;
}

/* What a Read or a Copy reads. */
static const struct held *source_of(const struct files_lane *lane)
{
    return &lane->held[lane->step->pick];
}

static enum step end_transfer(struct files_lane *lane, struct work *work,
                              struct completion *completion)
{
    const struct file_call *call = &lane->call;
    const struct file_stamps *stamps = stamps_of(lane->subject);

    if (call->action == FILE_WRITE && stamps)
        stamps_end_write(stamps, call->buffer, call->offset, call->bytes,
                         completion->result == (int64_t)call->bytes);
    /* A file whose write has failed may end anywhere. */
    if (completion->result == 0 && call->action != FILE_WRITE &&
        entry_is_in_doubt(entry_of(source_of(lane)), DOUBT_OF_DATA)) {
        lane->end_offset = lane->offset;
        return STEP_FINISHED;
    }
    if (completion->result <= 0)
        return fail(lane, completion);
    if (call->action == FILE_READ)
        return end_read(lane, work, completion);

    /* The rest of a short write follows, from the last whole unit on. */
    uint64_t bytes = (uint64_t)completion->result;
    if (bytes < call->bytes)
        bytes = round_down(bytes, unit_of(lane->subject));
    if (bytes == 0)
        return fail(lane, completion);
    lane->offset += bytes;
    work->chain_bytes += bytes;
    if (call->action == FILE_WRITE && lane->step->kind == DO_COPY) {
        lane->copied_bytes += bytes;
        lane->unwritten_bytes -= bytes;
    }
    return STEP_FINISHED;
}

static void note_new_file(struct files_lane *lane, const struct held *file)
{
    population_set_type(file->population, file->index, HOLDS_FILE);
    if (stamps_of(file))
        stamps_renew(stamps_of(file), stamps_base(lane->stamp_key, lane->created_files++));
}

INLINE enum step end_call(struct files_lane *lane, struct work *work, struct completion *completion)
{
    struct held *file = lane->subject;
    enum file_action action = lane->call.action;
    int32_t result = completion->result;

    if (action >= FILE_READ && action <= FILE_COPY)
        return end_transfer(lane, work, completion);
    if (action == FILE_STAT && lane->step->missing) {
        enum step step = result == -ENOENT ? STEP_FINISHED : fail(lane, completion);

        file->population = NULL; /* it was never claimed */
        return step;
    }
    if (action == FILE_CLOSE && result != -ECANCELED) {
        file->opened = false;
        file->fd = -1;
    }
    if (result < 0)
        return fail(lane, completion);
    switch (action) {
    case FILE_CREATE:
        note_new_file(lane, file);
        /* fall through */
    case FILE_OPEN:
        file->opened = true;
        file->fd = result;
        break;
    case FILE_TRUNCATE:
        entry_set_size(entry_of(file), lane->call.offset);
        if (stamps_of(file))
            entry_mark_written(entry_of(file));
        file->position = min_u64(file->position, lane->call.offset);
        break;
    case FILE_RENAME:
    case FILE_REPLACE:
        end_rename(lane, file);
        break;
    case FILE_MAKE_DIRECTORY:
        population_set_type(file->population, file->index, HOLDS_DIRECTORY);
        break;
    case FILE_DELETE:
    case FILE_REMOVE_DIRECTORY:
        population_set_type(file->population, file->index, HOLDS_NOTHING);
        break;
    default:
        break;
    }
    return STEP_FINISHED;
}

static enum step request_done(void *opened, struct work *work, struct completion *completion)
{
    struct files_lane *lane = opened;
    enum step step = work->op != PAUSE        ? end_call(lane, work, completion)
                     : completion->result < 0 ? STEP_FAILED
                                              : STEP_FINISHED;

    if (step != STEP_FINISHED)
        return step;
    if (advance(lane, work))
        return STEP_FOLLOW_UP;
    /* One that had only empty files to read has not asked the storage for anything. */
    if (lane->starved || !lane->has_worked) {
        lane->starved_in_a_row++;
        return STEP_STARVED;
    }
    lane->starved_in_a_row = 0;
    return STEP_FINISHED;
}

/* ---- The kind ---- */

static void *open_lane(const struct workload *workload, const struct lane_setup *setup)
{
    struct files_lane *lane = memory_zeroed(1, sizeof *lane);
    struct files_workload *files = (struct files_workload *)workload;
    const struct files_spec *spec = files->spec;
    size_t most_picks = 0;

    for (size_t i = 0; i < spec->scenario_count; i++) {
        lane->weights += spec->scenarios[i].weight;
        most_picks = max_u64(most_picks, spec->scenarios[i].pick_count);
    }
    lane->files = files;
    lane->thread = setup->thread;
    lane->rng = rng_seeded(setup->seed);
    lane->fixed_data = setup->fixed_data;
    lane->stamp_key = rng_fresh_seed();
    lane->held = memory_zeroed(most_picks + spec->most_open + 1, sizeof *lane->held);
    lane->list_buffer = spec->ops & 1U << OP_LIST ? memory_zeroed(LIST_BYTES, 1) : NULL;
    payload_init(&lane->payload, &workload->content, setup->data_seed, rng_fresh_seed());
    return lane;
}

/* Also gives up the scenario's claims, for a run that goes on. */
static bool close_next_file(void *opened, struct work *work)
{
    struct files_lane *lane = opened;

    lane->phase = 0;
    release(&lane->other);
    for (; lane->held_count > 0; lane->held_count--) {
        struct held *last = &lane->held[lane->held_count - 1];

        if (last->opened) {
            issue(lane, work, last, FILE_CLOSE, UNTIMED);
            last->opened = false;
            return true;
        }
        release(last);
    }
    return false;
}

static void close_lane(void *opened)
{
    struct files_lane *lane = opened;

    free(lane->held);
    free(lane->list_buffer);
    free(lane);
}

static void skip_scenarios(void *opened, uint64_t count, uint64_t *by_op)
{
    by_op[OP_COUNT + draw_scenario(opened)] += count;
}

static uint64_t count_turns(const struct files_workload *files, bool only_left)
{
    const struct population *population = &files->populations[files->spec->first_set];
    uint64_t sum = 0;

    for (uint32_t i = 0; i < population->set->own_shares; i++) {
        uint64_t turns = turns_in(files, &population->shares[i]);

        sum +=
            turns - (only_left ? min_u64(atomic_load(&population->shares[i].next_turn), turns) : 0);
    }
    return sum;
}

static uint64_t turns_left(const struct workload *workload)
{
    return count_turns((const struct files_workload *)workload, true);
}

static double share_left(const struct workload *workload)
{
    return (double)turns_left(workload) /
           (double)max_u64(count_turns((const struct files_workload *)workload, false), 1);
}

const struct workload_kind files_kind = {
    .open = open_lane,
    .close = close_lane,
    .next = begin_scenario,
    .done = request_done,
    .tidy = close_next_file,
    .left = turns_left,
    .share_left = share_left,
    .skip = skip_scenarios,
};
