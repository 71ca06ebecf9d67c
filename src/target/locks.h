/* The locks that diskspd takes on files; those of other programs are for guard/usage.h. Each
 * belongs to its descriptor. Any thread may call. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* The preparation lock is on a byte beyond the end of any file. SMB enforces locks, so one on the
 * data would fail the fill's own writes; and its place tells it from those of other programs. */
#define LOCKS_PREPARATION_BYTE (INT64_MAX - 1024)

/* Takes the preparation lock, which ends with the descriptor. False only while another diskspd
 * holds it: a file system without locks goes without. */
bool locks_try_preparation(int fd);

/* Takes a shared lock on a report that is being written, which ends with the descriptor. Both
 * the guard and an exclusive flock meet it. False if it was not taken. */
bool locks_mark_in_use(int fd, bool wait);
