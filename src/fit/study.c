#include "fit/study.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "fit/concurrency.h"
#include "fit/offsets.h"
#include "trace/disks.h"
#include "trace/reader.h"

enum { OWN_ROLES = MOST_ROLES - CENSUS_BEHAVIOURS };

/* Less overlap than this is a stray helper's, or the trace's rounding. */
#define LEAST_OVERLAP 0.002

/* ---- From families to roles ---- */

static const char *word_for(const struct role *role)
{
    static const char *const words[] = {
        [USE_DATA] = "data",      [USE_LOG] = "log",         [USE_INPUT] = "input",
        [USE_OUTPUT] = "output",  [USE_JOURNAL] = "journal", [USE_CHANGING] = "files",
        [USE_LASTING] = "others", [USE_FOLDERS] = "folders", [USE_SYSTEM] = "system",
    };

    return role->counts.on_device > family_transfers(&role->counts) / 2
               ? "disk"
               : words[role->behaviour.use];
}

static void name_roles(struct study *study)
{
    for (size_t i = 0; i < study->role_count; i++) {
        struct role *role = &study->roles[i];
        unsigned namesakes = 1;

        for (size_t j = 0; j < i; j++)
            namesakes += strcmp(word_for(&study->roles[j]), word_for(role)) == 0;
        snprintf(role->word, sizeof role->word, namesakes > 1 ? "%s-%u" : "%s", word_for(role),
                 namesakes);
    }
}

struct ranked {
    double ops;
    size_t number;
};

static int compare_ranked(const void *a, const void *b)
{
    const struct ranked *first = a, *second = b;

    if (first->ops != second->ops)
        return first->ops > second->ops ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

/* Libraries and settings lie on the system's disk, wherever the program's data goes. They count
 * only for a program that does little else. */
static void leave_out_system(struct study *study)
{
    struct census_family *families = study->census.families;
    struct sample *sample = &study->census.sample;
    double system_ops = 0, all_ops = 0;
    size_t kept = 0;
    uint8_t resumes = 0;

    for (size_t i = 0; i < CENSUS_FAMILIES; i++) {
        all_ops += family_ops(&families[i].counts);
        if (families[i].behaviour.use == USE_SYSTEM)
            system_ops += family_ops(&families[i].counts);
    }
    if (system_ops > 0.9 * all_ops)
        return;
    study->system_ops = system_ops;
    for (size_t i = 0; i < CENSUS_FAMILIES; i++)
        if (families[i].behaviour.use == USE_SYSTEM)
            families[i].counts = (struct family){ 0 };
    for (size_t i = 0; i < sample->count; i++) {
        resumes |= sample->events[i].flags & SAMPLE_RESUMES;
        if (families[sample->events[i].group].behaviour.use == USE_SYSTEM)
            continue;
        sample->events[kept] = sample->events[i];
        sample->events[kept++].flags |= resumes;
        resumes = 0;
    }
    sample->count = kept;
}

/* A busy family of open files has a role to itself, since two such may differ in size or skew. The
 * others share one with all that behave alike. */
static void gather_roles(struct study *study)
{
    const struct census_family *families = study->census.families;
    struct role *slots = memory_zeroed(MOST_ROLES, sizeof *slots);
    struct ranked order[CENSUS_FAMILIES];
    size_t slot_of[CENSUS_FAMILIES] = { 0 }, role_of[MOST_ROLES], own_count = 0;

    for (size_t i = 0; i < CENSUS_FAMILIES; i++) {
        order[i] = (struct ranked){ family_ops(&families[i].counts), i };
        family_merge(&study->total, &families[i].counts);
    }
    qsort(order, CENSUS_FAMILIES, sizeof *order, compare_ranked);
    for (size_t i = 0; i < CENSUS_FAMILIES && order[i].ops > 0; i++) {
        const struct census_family *family = &families[order[i].number];
        bool stands_alone = use_stays_open(family->behaviour.use) && own_count < OWN_ROLES &&
                            order[i].ops >= 0.1 * family_ops(&study->total);
        size_t slot = stands_alone ? own_count++ : OWN_ROLES + behaviour_number(family->behaviour);
        struct role *role = &slots[slot];

        slot_of[order[i].number] = slot;
        family_merge(&role->counts, &family->counts);
        role->behaviour = family->behaviour;
        if (!role->example)
            role->example = family->example;
    }

    for (size_t i = 0; i < MOST_ROLES; i++)
        order[i] = (struct ranked){ family_ops(&slots[i].counts), i };
    qsort(order, MOST_ROLES, sizeof *order, compare_ranked);
    for (size_t i = 0; i < MOST_ROLES; i++) {
        role_of[order[i].number] = i;
        if (order[i].ops > 0)
            *ARRAY_APPEND(study->roles, study->role_count) = slots[order[i].number];
    }
    for (size_t i = 0; i < study->census.sample.count; i++) {
        struct sample_event *event = &study->census.sample.events[i];

        event->group = (uint16_t)role_of[slot_of[event->group]];
        study->roles[event->group].sampled[event->op]++;
    }
    free(slots);
}

/* Threads that never overlap take turns under a lock, as the writers of a log do, and count as
 * one. On fast storage few of the others overlap at a time, but on slow storage all would. */
static void measure_concurrency(struct role *role, struct concurrency found, bool has_durations)
{
    enum { MOST_THREADS = 256, UNSEEN_OVERLAP = 4 };
    double threads = fmin(round(found.threads), MOST_THREADS);

    if (has_durations && !role->behaviour.asynchronous)
        threads = found.overlap_share < LEAST_OVERLAP ? 1
                                                      : fmin(fmax(threads, found.usual_depth),
                                                             UNSEEN_OVERLAP * found.highest_depth);
    role->threads = (uint32_t)threads;
    role->depth = has_durations && found.covered_share > 0 ? found.usual_depth : 0;
}

void study_analyse(struct study *study)
{
    const struct trace_facts *facts = &study->census.facts;
    struct sample *sample = &study->census.sample;

    leave_out_system(study);
    gather_roles(study);
    name_roles(study);
    for (size_t i = 0; i < study->role_count; i++) {
        struct role *role = &study->roles[i];

        /* Without threads, nothing tells that one request waited for another. */
        role->behaviour.asynchronous |= facts->has_disks || !facts->has_threads;
        measure_concurrency(role, concurrency_measure(sample, (uint16_t)i), facts->has_durations);
        offsets_measure(role, (uint16_t)i, sample);
    }

    struct concurrency all = concurrency_measure(sample, ANY_GROUP);

    study->seconds = facts->has_times ? (double)facts->span_ns / NS_PER_S : 0;
    study->is_serial =
        all.threads < 1.1 || (facts->has_durations && all.overlap_share < LEAST_OVERLAP);
    if (study->seconds > 0)
        study->waiting_share =
            fmin(all.covered_share * family_busy_ns(&study->total) / (double)facts->span_ns, 1);
}

/* ---- Reading ---- */

static bool refuse_choice(const struct trace_disks *disks, const char *path, const char *disk,
                          struct error *err)
{
    char *list = trace_disks_list(disks);

    error_note(err, STATUS_BAD_INPUT,
               "%s holds %s%s; choose one with --disk NAME, or take --disk all. It has %s", path,
               disk ? "no disk named " : "several disks", disk ? disk : "", list);
    free(list);
    return false;
}

static bool read_events(struct study *study, struct trace_reader *reader, const char *path,
                        const char *disk, struct error *err)
{
    bool has_disks = trace_facts(reader)->has_disks;
    bool chooses = disk && strcmp(disk, TRACE_ALL_DISKS) != 0;
    struct trace_disks disks = { 0 };
    struct trace_event event;
    enum trace_next next;

    if (chooses && !has_disks)
        return error_input(err, "--disk chooses among the disks of a trace, but %s is of files",
                           path);
    census_open(&study->census, trace_facts(reader));
    while ((next = trace_next(reader, &event, err)) == TRACE_EVENT) {
        if (has_disks)
            trace_disks_count(&disks, &event);
        if (!chooses || strcmp(event.file.path, disk) == 0)
            census_add(&study->census, &event);
    }
    census_finish(&study->census, trace_facts(reader));

    bool unclear =
        chooses ? disks.count > 0 && study->census.sample.offered == 0 : !disk && disks.count > 1;
    bool ok = next == TRACE_END && (!unclear || refuse_choice(&disks, path, disk, err));

    trace_disks_free(&disks);
    return ok;
}

bool study_read(struct study *study, const char *path, const char *disk, struct error *err)
{
    bool is_piped = strcmp(path, "-") == 0;
    const char *name = is_piped ? "standard input" : path;
    struct trace_reader *reader =
        is_piped ? trace_open_fd(dup(STDIN_FILENO), name, err) : trace_open(path, err);

    *study = (struct study){ 0 };
    if (!reader)
        return false;

    bool ok = read_events(study, reader, name, disk, err);

    trace_close(reader);
    if (ok)
        study_analyse(study);
    return ok;
}

void study_free(struct study *study)
{
    census_free(&study->census);
    free(study->roles);
    *study = (struct study){ 0 };
}

char *study_caveats(const struct study *study)
{
    static const struct {
        unsigned caveat;
        const char *text;
    } sentences[] = {
        { TRACE_SLOWED,
          "strace slowed the program, so its timing is distorted and its real pace is "
          "higher." },
        { TRACE_UNSEEN_IO_URING, "The program used io_uring, and those requests are missing." },
        { TRACE_UNSEEN_AIO, "The program used libaio, and some of those requests are missing." },
        { TRACE_UNSEEN_32_BIT, "The calls of a 32-bit program are missing." },
        { TRACE_CUT, "The trace is cut short, and was read up to the cut." },
    };
    const struct trace_facts *facts = &study->census.facts;
    char *text = text_copy("");

    if (facts->lost_events > 0)
        text_append(&text, "The recorder lost %s events (%.2g%%), so the rates are too low.",
                    units_count(facts->lost_events).text,
                    100 * (double)facts->lost_events /
                        ((double)facts->lost_events + (double)facts->events));
    for (size_t i = 0; i < COUNT_OF(sentences); i++)
        if (facts->caveats & sentences[i].caveat)
            text_append(&text, "%s%s", *text ? " " : "", sentences[i].text);
    if (study->total.lacking_flags > 0.05 * family_transfers(&study->total))
        text_append(&text,
                    "%s%.0f%% of the I/O went to files that were open before strace came, so their "
                    "flags are not known. If they have O_DSYNC or O_DIRECT, a profile needs "
                    "WriteThrough or DisableOSCache.",
                    *text ? " " : "",
                    100 * study->total.lacking_flags / family_transfers(&study->total));
    if (study->total.ops[FIT_FLUSH_ALL].count > 0)
        text_append(&text,
                    "%sThe program flushed whole file systems, which no profile can, so its writes "
                    "cost more than a profile's.",
                    *text ? " " : "");
    if (study->system_ops > 0)
        text_append(&text, "%sThe system's libraries and settings are left out (%s operations).",
                    *text ? " " : "", units_count((uint64_t)study->system_ops).text);
    if (study->total.ops[FIT_MAP].count > 0)
        text_append(&text, "%sFiles were mapped into memory, and what was %s that way is not seen.",
                    *text ? " " : "", study->census.maps_for_writing ? "read or written" : "read");
    return text;
}
