#include "base/thread.h"

#include <signal.h>

int thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument,
                 size_t stack_bytes, const int *own_signals)
{
    pthread_attr_t attributes;
    sigset_t blocked, before;

    sigfillset(&blocked);
    for (const int *own = own_signals; own && *own; own++)
        sigdelset(&blocked, *own);
    pthread_attr_init(&attributes);
    if (stack_bytes > 0)
        pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);

    int failure = pthread_create(thread, &attributes, run, argument);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return failure;
}
