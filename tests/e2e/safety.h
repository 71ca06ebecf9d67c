/* Shared by the tests of guards, faults and limits. */
#pragma once
#include "support/shell.h"

/* A run too short to cost anything, on a command line or in a TimeSpan. */
#define BRIEFLY "-W0 -d0.05 -b4K"
#define BRIEF_SPAN "<Warmup>0</Warmup><Duration>0.05</Duration>"

/* Flags that select each back end for direct I/O. */
extern const char *const backend_flags[3];

/* A file of text that is nobody's but the user's. */
void write_precious(const char *path);

/* Of a file's or device's bytes. */
const char *checksum(const char *path);

/* Runs diskspd, and expects status 1, `reason` in the message and not a byte of `kept` changed. */
struct ran expect_refusal(const char *arguments, const char *reason, const char *kept);

/* A TimeSpan that holds one Target, and a profile around some of those. */
const char *span_xml(const char *span_elements, const char *path, const char *target_elements);
void write_profile(const char *path, const char *spans);

/* The text of a result that is being saved many times a second. A reader that is held up may find
 * its file in use as the spare, so this reads until two readings agree. */
const char *read_saved(const char *path);

/* How the last run in a result ended. */
const char *last_end(const char *xml);

/* The start of a command that runs a copy of diskspd as the user nobody. */
const char *diskspd_as_nobody(void);
