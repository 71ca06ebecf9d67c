/* The command that the recorder runs. It waits as a child until it is being followed. */
#pragma once
#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

struct command {
    char *const *words;
    pid_t pid;
    int fd; /* through which it is released, and tells why it could not be run */
};

/* The command gets `mask` for its blocked signals. */
bool command_hold(struct command *command, char *const words[], const sigset_t *mask,
                  struct error *err);

/* One of these two follows. A failure has a shell's status: 127 or 126. */
bool command_release(struct command *command, struct error *err);
void command_abandon(struct command *command);

/* Whether it has ended, and then its status as a shell gives it. */
bool command_has_ended(const struct command *command, int *status);
