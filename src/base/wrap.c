#include "base/wrap.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

size_t wrap_width(const char *utf8, size_t bytes)
{
    size_t count = 0;

    for (size_t i = 0; i < bytes; i++)
        count += ((unsigned char)utf8[i] & 0xc0) != 0x80;
    return count;
}

char *wrap_text(const char *text, size_t indent)
{
    struct strbuf out;
    size_t column = 0;

    strbuf_open(&out);
    while (*text) {
        size_t gap = strspn(text, " ");
        size_t bytes = gap + strcspn(text + gap, " \n");
        size_t width = wrap_width(text, bytes);

        if (gap > 0 && column > indent && column + width > WRAP_COLUMNS) {
            fprintf(out.stream, "\n%*s", (int)indent, "");
            column = indent;
            text += gap;
            continue;
        }
        column = text[bytes] == '\n' ? 0 : column + width;
        bytes += text[bytes] == '\n';
        fwrite(text, 1, bytes, out.stream);
        text += bytes;
    }
    strbuf_close(&out);
    return out.text;
}
