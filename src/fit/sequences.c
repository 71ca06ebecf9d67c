#include "fit/sequences.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"

enum { MOST_THREADS = 256, MOST_SEQUENCES = 256 };

struct episode_file {
    uint32_t name;
    bool is_open, is_gone;
};

struct episode {
    uint32_t thread;
    size_t last_event; /* from 1; 0 if no thread has this */
    bool is_partial;   /* its beginning is missing, or it outgrew its room */
    bool may_end;
    struct episode_file files[SEQUENCE_FILES];
    int file_count;
    struct sequence_step *steps; /* SEQUENCE_STEPS of them */
    size_t step_count;
};

struct finder {
    struct episode episodes[MOST_THREADS];
    struct sequences found;
    bool lacks_start; /* of the part of the sample that is being read */
};

/* ---- Adding episodes up ---- */

static bool is_same_sort(const struct sequence_step *a, const struct sequence_step *b)
{
    return a->op == b->op && a->role == b->role && a->file == b->file && a->place == b->place &&
           a->finds_nothing == b->finds_nothing;
}

static uint64_t key_of(const struct episode *episode)
{
    uint64_t key = 0;

    for (const struct sequence_step *step = episode->steps;
         step < episode->steps + episode->step_count; step++)
        if (step->is_mark)
            key = rng_derive(key, (uint64_t)step->op << 32 | (uint64_t)step->role << 16 |
                                      (uint64_t)(step->file + 1) << 1 | step->replaces);
    return key;
}

/* The step of that sort between `from` and the next mark, or that mark itself. NULL if a new one
 * finds no room. */
static struct sequence_step *step_like(struct sequence *sequence, size_t from,
                                       const struct sequence_step *wanted)
{
    size_t at = from;

    while (at < sequence->step_count && !sequence->steps[at].is_mark &&
           (wanted->is_mark || !is_same_sort(&sequence->steps[at], wanted)))
        at++;
    if (at < sequence->step_count && sequence->steps[at].is_mark == wanted->is_mark)
        return &sequence->steps[at];
    if (sequence->step_count >= (size_t)2 * SEQUENCE_STEPS && !wanted->is_mark)
        return NULL;
    ARRAY_APPEND(sequence->steps, sequence->step_count);
    memmove(&sequence->steps[at + 1], &sequence->steps[at],
            (sequence->step_count - at - 1) * sizeof *wanted);
    sequence->steps[at] = *wanted;
    sequence->steps[at].count = 0;
    sequence->steps[at].sizes.class_count = sequence->steps[at].totals.class_count = 0;
    return &sequence->steps[at];
}

static void add_episode(struct sequences *found, const struct episode *episode)
{
    uint64_t key = key_of(episode);
    size_t number = 0, from = 0;

    while (number < found->count && found->items[number].key != key)
        number++;
    if (number == MOST_SEQUENCES)
        return;
    if (number == found->count)
        ARRAY_APPEND(found->items, found->count)->key = key;

    struct sequence *sequence = &found->items[number];

    sequence->episodes++;
    for (const struct sequence_step *step = episode->steps;
         step < episode->steps + episode->step_count; step++) {
        struct sequence_step *sum = step_like(sequence, from, step);

        if (!sum)
            continue;
        sum->count += step->count;
        size_mix_merge(&sum->sizes, &step->sizes, 1);
        if (step->op <= FIT_WRITE)
            size_mix_add(&sum->totals, (uint64_t)size_mix_bytes(&step->sizes), 1);
        if (step->is_mark)
            from = (size_t)(sum - sequence->steps) + 1;
    }
}

/* ---- Cutting a thread's work into episodes ---- */

static void end_episode(struct finder *finder, struct episode *episode)
{
    if (episode->may_end && !episode->is_partial)
        add_episode(&finder->found, episode);
    episode->is_partial = episode->may_end = false;
    episode->step_count = 0;
    episode->file_count = 0;
}

static struct episode *episode_of(struct finder *finder, uint32_t thread)
{
    struct episode *oldest = finder->episodes;

    for (struct episode *episode = oldest; episode < finder->episodes + MOST_THREADS; episode++) {
        if (episode->last_event && episode->thread == thread)
            return episode;
        if (episode->last_event < oldest->last_event)
            oldest = episode;
        if (!episode->last_event)
            break;
    }
    end_episode(finder, oldest);
    oldest->thread = thread;
    oldest->is_partial = finder->lacks_start;
    if (!oldest->steps)
        oldest->steps = memory_zeroed(SEQUENCE_STEPS, sizeof *oldest->steps);
    return oldest;
}

/* Which of the episode's files the event acts on, as far as a scenario could say so. */
static int file_of(const struct episode *episode, const struct sample_event *event)
{
    bool needs_open = event->op <= FIT_DURABLE || event->op == FIT_CLOSE;
    bool needs_name = event->op == FIT_STAT || event->op == FIT_TOUCH ||
                      event->op == FIT_TRUNCATE || event->op == FIT_RENAME ||
                      event->op == FIT_DELETE;

    for (int i = episode->file_count; i-- > 0;)
        if (episode->files[i].name == event->file &&
            (needs_open ? episode->files[i].is_open : needs_name && !episode->files[i].is_gone))
            return i;
    return NO_FILE;
}

static bool has_open_file(const struct episode *episode)
{
    for (int i = 0; i < episode->file_count; i++)
        if (episode->files[i].is_open)
            return true;
    return false;
}

/* After its last close, an episode may still rename or delete the file, and flush its directory. */
static bool goes_on(const struct episode *episode, const struct sample_event *event)
{
    return event->op == FIT_FLUSH_DIRECTORY ||
           (event->op != FIT_STAT && file_of(episode, event) != NO_FILE);
}

static bool is_ending(enum fit_op op)
{
    return op == FIT_FLUSH || op == FIT_DURABLE || op == FIT_FLUSH_DIRECTORY || op == FIT_CLOSE ||
           op == FIT_RENAME || op == FIT_DELETE || op == FIT_MAKE_DIRECTORY ||
           op == FIT_REMOVE_DIRECTORY;
}

static void abandon(struct episode *episode)
{
    episode->is_partial = true;
    episode->step_count = 0;
    episode->file_count = 0;
}

static int follow_files(struct episode *episode, const struct sample_event *event)
{
    bool opens = event->op == FIT_OPEN || event->op == FIT_CREATE;
    int file = file_of(episode, event);

    if (opens || (file == NO_FILE && (event->op == FIT_RENAME || event->op == FIT_DELETE))) {
        if (episode->file_count == SEQUENCE_FILES)
            abandon(episode);
        file = episode->file_count++;
        episode->files[file] = (struct episode_file){ event->file, opens, false };
    }
    if (file == NO_FILE)
        return file;
    episode->files[file].is_open &= event->op != FIT_CLOSE;
    episode->files[file].is_gone |= event->op == FIT_DELETE;
    if (event->op == FIT_RENAME)
        episode->files[file].name = (uint32_t)event->offset;
    return file;
}

static void add_event(struct episode *episode, const struct sample_event *event)
{
    if (episode->step_count == SEQUENCE_STEPS)
        abandon(episode);

    enum fit_op op = event->op;
    int file = follow_files(episode, event);
    struct sequence_step *added = &episode->steps[episode->step_count], *step = added;

    *added = (struct sequence_step){
        op,
        event->group,
        file,
        op <= FIT_WRITE ? event->place : AT_NEXT,
        .is_mark = is_ending(op) || op == FIT_OPEN || op == FIT_CREATE ||
                   (op == FIT_TRUNCATE && file != NO_FILE),
        .replaces = event->flags & SAMPLE_REPLACES,
        .finds_nothing = op == FIT_READ && event->length == 0,
    };
    for (size_t i = episode->step_count; !added->is_mark && i-- > 0 && !episode->steps[i].is_mark;)
        if (is_same_sort(&episode->steps[i], added))
            step = &episode->steps[i];
    episode->step_count += step == added;
    step->count++;
    if (op <= FIT_WRITE || op == FIT_CLOSE)
        size_mix_add(&step->sizes, op == FIT_CLOSE ? event->offset : event->length, 1);
    episode->may_end = (episode->may_end || is_ending(op)) && !has_open_file(episode);
}

static bool is_part_of_episodes(const struct role *role, enum fit_op op)
{
    bool opens_or_closes = op == FIT_OPEN || op == FIT_CREATE || op == FIT_CLOSE;

    return op < FIT_PROFILE_OPS && op != FIT_TRIM &&
           !(opens_or_closes && use_stays_open(role->behaviour.use));
}

static void end_all(struct finder *finder)
{
    for (size_t i = 0; i < MOST_THREADS; i++) {
        end_episode(finder, &finder->episodes[i]);
        finder->episodes[i].last_event = 0;
    }
}

enum move { STAYS, GAINS_FLUSH, GIVES_WAY };

/* A file may be opened again just to be flushed. A scenario of that would pick a clean file, so
 * such a flush is moved to the write that it makes durable. Gives a move for each event. */
static uint8_t *move_flushes(const struct study *study)
{
    enum { SLOTS = 16384 };
    struct dirty_file {
        uint32_t name;
        const struct sample_event *write;
        bool is_reopened;
    } *files = memory_zeroed(SLOTS, sizeof *files);
    const struct sample *sample = &study->census.sample;
    uint8_t *moves = memory_zeroed(sample->count + 1, sizeof *moves);

    for (size_t i = 0; i < sample->count; i++) {
        const struct sample_event *event = &sample->events[i];
        struct dirty_file *file = &files[event->file % SLOTS];

        if (event->op == FIT_WRITE && !use_stays_open(study->roles[event->group].behaviour.use))
            *file = (struct dirty_file){ event->file, event, false };
        if (file->name != event->file || !file->write)
            continue;
        file->is_reopened |= event->op == FIT_OPEN;
        if (event->op == FIT_RENAME)
            files[(uint32_t)event->offset % SLOTS] =
                (struct dirty_file){ (uint32_t)event->offset, file->write, file->is_reopened };
        if (event->op == FIT_FLUSH && file->is_reopened && file->write->group == event->group) {
            moves[file->write - sample->events] = GAINS_FLUSH;
            moves[i] = GIVES_WAY;
        }
        if (event->op == FIT_FLUSH || event->op == FIT_DELETE)
            file->write = NULL;
    }
    free(files);
    return moves;
}

struct sequences sequences_find(const struct study *study, const bool ignored[MOST_ROLES])
{
    const struct sample *sample = &study->census.sample;
    struct finder *finder = memory_zeroed(1, sizeof *finder);
    uint8_t *moves = move_flushes(study);

    for (size_t i = 0; i < sample->count; i++) {
        const struct sample_event *event = &sample->events[i];

        if (event->flags & SAMPLE_RESUMES) {
            end_all(finder);
            finder->lacks_start = true;
        }
        if (moves[i] == GIVES_WAY || ignored[event->group] ||
            !is_part_of_episodes(&study->roles[event->group], event->op))
            continue;

        struct episode *episode = episode_of(finder, event->thread);

        episode->last_event = i + 1;
        if (episode->may_end && !goes_on(episode, event))
            end_episode(finder, episode);
        if (event->op != FIT_CLOSE || file_of(episode, event) != NO_FILE)
            add_event(episode, event);
        else if (episode->is_partial)
            episode->may_end = !has_open_file(episode);
        if (moves[i] == GAINS_FLUSH)
            add_event(episode, &(struct sample_event){
                                   .file = event->file, .group = event->group, .op = FIT_FLUSH });
    }
    end_all(finder);
    free(moves);

    struct sequences found = finder->found;

    for (size_t i = 0; i < MOST_THREADS; i++)
        free(finder->episodes[i].steps);
    free(finder);
    return found;
}

void sequences_free(struct sequences *sequences)
{
    for (size_t i = 0; i < sequences->count; i++)
        free(sequences->items[i].steps);
    free(sequences->items);
    *sequences = (struct sequences){ 0 };
}
