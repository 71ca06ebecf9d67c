/* Runs command lines through /bin/sh in the current folder, with no input. The `diskspd` and
 * `model-disk` of this build come first on PATH; $SOURCE_ROOT and $BUILD_ROOT name the two trees.
 * A sanitizer's report on standard error fails the test. */
#pragma once
#include <sys/types.h>

#include "support/test.h"

struct ran {
    const char *command;
    int status; /* as the shell gives it: 128 + n after signal n */
    const char *out;
    const char *err;
    double seconds;
};

/* All take printf arguments. The first two fail the test, showing the command and its output,
 * unless the status is 0, or the one given. */
#define shell_ok(...) shell_expect(0, __VA_ARGS__)
#define shell_expect(status, ...) expect_status(shell(__VA_ARGS__), (status))
#define shell(...) job_wait(job_start(__VA_ARGS__))

struct job {
    pid_t pid; /* for kill(); begin the command with `exec`, or the signal goes to the shell */
    const char *command;
    int out_fd, err_fd;
    uint64_t began_ns;
};

/* In the background. */
#define job_start(...) (mark_point(), job_spawn(test_format(__VA_ARGS__)))

struct job job_spawn(const char *command);
struct ran job_wait(struct job job);

/* A process with a thread stuck in the kernel is still running, even after it called exit. */
bool job_running(struct job job);

/* What it has printed so far. */
const char *job_out(struct job job);
const char *job_err(struct job job);

struct ran expect_status(struct ran ran, int status);
void skip_unless_installed(const char *program);
