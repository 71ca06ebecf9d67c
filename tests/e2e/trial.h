/* Runs diskspd on a model disk, and gives what it claimed beside what the disk saw. The tests that
 * use this judge by the log, or by bounds that hold however slow the machine is. */
#pragma once
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define BLOCK (4 * KIB)

struct trial {
    const char *xml;
    const char *err;
    struct model_log log;
};

/* Flags for each back end with one request in flight, and for those that can have several. */
extern const char *const all_backends[3];
extern const char *const queued_backends[2];

/* `diskspd -Rxml -W0 -b4K FLAGS DISK`, with consent to write. With -X first, -b is left out. */
#define trial_run(disk, ...) trial_expect(0, disk, __VA_ARGS__)
#define trial_expect(status, disk, ...) trial_end((disk), trial_start(disk, __VA_ARGS__), (status))

/* Interrupts the run once the disk has seen that many requests. */
#define trial_until(requests, disk, ...)                                                           \
    trial_interrupt((disk), trial_start(disk, "%s -d50", test_format(__VA_ARGS__)), (requests))

#define trial_start(disk, ...) (mark_point(), trial_spawn((disk), test_format(__VA_ARGS__)))

struct job trial_spawn(const struct model_disk *disk, const char *flags);
struct trial trial_end(const struct model_disk *disk, struct job job, int status);
struct trial trial_interrupt(const struct model_disk *disk, struct job job, size_t requests);
void trial_await(const struct model_disk *disk, struct job job, size_t requests);

/* The unrounded length of the measuring window. */
double trial_seconds(struct trial trial);

/* Where it is allowed, puts this test and its children ahead of the machine's other work. */
void hurry(void);

/* The log split by submitting thread, in order of each one's first request. */
size_t split_by_thread(struct model_log log, struct model_log *threads, size_t capacity);

/* The first offsets in KiB, as in "0 4 8". */
const char *offsets_kib(struct model_log log, size_t count);

size_t count_within(struct model_log log, uint64_t from, uint64_t to);

/* Within five standard deviations of a binomial draw. */
#define assert_share(hits, total, probability)                                                     \
    assert_near(hits, (double)(total) * (probability),                                             \
                5 * sqrt((double)(total) * (probability) * (1 - (probability))) + 1)

struct samples {
    double *values;
    size_t count;
};

struct samples samples_new(size_t count);
struct samples held_ms(struct model_log log); /* of the requests answered */
struct samples gaps_ms(struct model_log log); /* between arrivals */
double samples_mean(struct samples samples);

/* By nearest rank; 0 is the least. */
double samples_quantile(struct samples samples, double fraction);
