#include "base/memory.h"

#include <stdlib.h>
#include <unistd.h>

static void (*last_rescue)(void *context);
static void *rescue_context;

void memory_on_exhaustion(void (*rescue)(void *context), void *context)
{
    last_rescue = rescue;
    rescue_context = context;
}

void memory_exhausted(void)
{
    fputs("diskspd: error: out of memory\n", stderr);
    if (last_rescue)
        last_rescue(rescue_context);
    _exit(STATUS_FAILED);
}

static void *checked(void *memory)
{
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_zeroed(size_t count, size_t item_bytes)
{
    return checked(calloc(count ? count : 1, item_bytes));
}

void *memory_copy(const void *items, size_t count, size_t item_bytes)
{
    void *copy = memory_zeroed(count, item_bytes);

    return count ? memcpy(copy, items, count * item_bytes) : copy;
}

void *memory_resize(void *items, size_t count, size_t item_bytes)
{
    return checked(reallocarray(items, count ? count : 1, item_bytes));
}

void *memory_grow(void *items, size_t count, size_t item_bytes)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        items = memory_resize(items, 2 * count, item_bytes);
    memset((char *)items + count * item_bytes, 0, item_bytes);
    return items;
}

char *text_copy(const char *text)
{
    return checked(strdup(text));
}

char *text_vformat(const char *format, va_list args)
{
    char *text = NULL;

    return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    return text;
}

void text_append(char **text, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *tail = text_vformat(format, args);
    va_end(args);

    char *joined = text_format("%s%s", *text ? *text : "", tail);
    free(tail);
    free(*text);
    *text = joined;
}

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
