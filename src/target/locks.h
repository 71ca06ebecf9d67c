/* The locks that other processes hold on a file, and those that diskspd takes. */
#pragma once
#include <stdbool.h>

#include "target/identity.h"

/* Whether a process holds a lease. Ask before opening the file, which would break the lease.
 * `table` is the text of /proc/locks, or NULL. */
bool locks_leased(const char *table, const struct identity *file);

/* Whether another open file holds a flock, POSIX or OFD lock, other than the preparation lock. */
bool locks_held(int fd, const struct identity *target);

/* Takes the preparation lock, which ends with the descriptor. False only while another diskspd
 * holds it: a file system without locks goes without. */
bool locks_try_preparation(int fd);

/* Takes a shared lock on a report that is being written, which ends with the descriptor. Both
 * locks_held and an exclusive flock meet it. False if it was not taken. */
bool locks_mark_in_use(int fd, bool wait);
