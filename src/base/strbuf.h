/* Text that is built in memory through a stream. As with base/memory.h, running out of memory ends
 * the process. */
#pragma once
#include <stddef.h>
#include <stdio.h>

/* Write to `stream` between open and close, and do not move the struct meanwhile. */
struct strbuf {
    FILE *stream;
    char *text; /* after closing; free it */
    size_t bytes;
};

void strbuf_open(struct strbuf *strbuf);
void strbuf_close(struct strbuf *strbuf);
