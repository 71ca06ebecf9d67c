/* Any call on a target can wait for good once its disk or server hangs. So the main thread hands
 * such work to a thread of its own and only watches. If it gives up, that thread never runs another
 * instruction of the work, which may therefore use the caller's memory freely. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* How far work on a file, or on a tree of files, has come. A total of 0 is not known. */
struct work_progress {
    const char *path;
    uint64_t done_bytes, total_bytes;
    uint64_t done_files, total_files;
};

/* Called on the main thread, ten times a second at most. Either may be NULL. */
struct watchdog_hooks {
    bool (*stop_requested)(void);
    /* Passes on watchdog_report. Returning false asks for a stop. */
    bool (*report)(void *context, const struct work_progress *progress);
    void *context;
};

/* Gives the result of the work. Fails if it shows no sign of life for its time limit, or, with the
 * status STATUS_SIGNAL, for two seconds after a stop was asked for. Main thread only. */
bool watchdog_run(bool (*work)(void *context, struct error *err), void *context,
                  const struct watchdog_hooks *hooks, struct error *err);

/* Whether any work was given up, and so a thread may be stuck in the kernel. */
bool watchdog_gave_up(void);

/* For work that goes on beside the main thread's. The first returns 0 or an errno. After the
 * second, a thread that is waiting in the kernel never runs another instruction of its work. */
int watchdog_start_thread(pthread_t *thread, void *(*run)(void *argument), void *argument);
void watchdog_halt(pthread_t thread);

/* The rest is for the work to call. Outside watchdog_run nothing is watched, and messages are
 * printed at once. */

/* Names the target that the work turns to, and its time limit; 0 is none. */
void watchdog_attend(const char *path, uint64_t timeout_ns);

/* A sign of life. False once a stop was asked for. */
bool watchdog_beat(void);

/* The same, with the work's progress. Its path must last until the next watchdog_attend. */
bool watchdog_progress(const struct work_progress *progress);

/* The same, for the progress of a fill. The context is not used. */
bool watchdog_report(void *context, const char *path, uint64_t done_bytes, uint64_t total_bytes);

/* Calls `part` on up to `threads` threads at once, of which the caller's is one, and waits for
 * them. They count as the work: a sign of life from any is one, and all are halted if it is given
 * up. */
enum { WATCHDOG_MOST_THREADS = 16 };
void watchdog_spread(void (*part)(void *context), void *context, unsigned threads);

/* notice_warning and notice_info, by way of the main thread. */
PRINTF_LIKE(1) void watchdog_warning(const char *format, ...);
PRINTF_LIKE(1) void watchdog_info(const char *format, ...);
