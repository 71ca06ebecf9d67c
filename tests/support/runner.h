/* Between the harness's `main` and its helpers. Tests do not include this. */
#pragma once
#include <stdbool.h>

/* Written by the test's process and read by the runner, through shared memory. */
struct verdict {
    bool skipped;
    char text[16000]; /* why it was skipped, or a failure too long for Check to carry */
};

extern struct verdict *test_verdict;
extern char test_scratch[];

/* Makes the runner the heir of every process, and where it may, the only holder of every mount. */
void sweep_prepare(void);

/* Ends the processes that a test left, and unmounts everything under its folder. */
void sweep_release(const char *folder);
void sweep_remove(const char *folder);
