/* Starting a thread that leaves signals to the main thread. One that went to a thread which is
 * stuck in the kernel would never be handled. */
#pragma once
#include <pthread.h>
#include <stddef.h>

/* What top and perf show for the threads that issue the load. */
#define WORKER_THREAD_NAME "diskspd-worker"

/* `own_signals` lists those that the thread does take, and ends with 0; it may be NULL. A stack of
 * 0 bytes is the system's default. Returns 0 or an errno. */
int thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument,
                 size_t stack_bytes, const int *own_signals);
