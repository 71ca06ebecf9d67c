#include "base/strbuf.h"

#include "base/memory.h"

void strbuf_open(struct strbuf *strbuf)
{
    *strbuf = (struct strbuf){ 0 };
    strbuf->stream = open_memstream(&strbuf->text, &strbuf->bytes);
    if (!strbuf->stream)
        memory_exhausted();
}

void strbuf_close(struct strbuf *strbuf)
{
    if (ferror(strbuf->stream) || fclose(strbuf->stream) != 0)
        memory_exhausted();
    strbuf->stream = NULL;
}
