/* Reading a target from a child process. A read from a hung disk cannot be taken back, and a
 * process with a thread in one does not end, whatever signal it is sent. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct look {
    /* Fills in the answer, which may hold no pointers. Only `fd` is open. */
    void (*take)(int fd, const void *question, void *answer);
    const void *question;
    void *answer;
    size_t answer_bytes; /* PIPE_BUF at most */
};

/* Fails if the child dies, or at a look_beat once a stop was asked for. `path` names the target in
 * messages. */
bool look_at(int fd, const char *path, const struct look *look, struct error *err);

/* A sign of life for the watchdog, from within `take`. The context is not used. */
void look_beat(void *context);
