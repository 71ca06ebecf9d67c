/* iconv for diskspd-portable, since glibc's loads a module from the machine for nearly every
 * encoding, UTF-16 included. It has UTF-8, UTF-16LE, UTF-16BE and the code pages of one byte for a
 * character, and keeps no state between calls. */
#pragma once
#include <iconv.h>
#include <stdint.h>

#include "wrap.h"

iconv_t encodings_open(const char *to, const char *from) WRAPS(iconv_open);
size_t encodings_convert(iconv_t converter, char **in, size_t *in_left, char **out,
                         size_t *out_left) WRAPS(iconv);
int encodings_close(iconv_t converter) WRAPS(iconv_close);

struct code_page {
    const char *name;
    uint16_t upper[128]; /* the characters of the bytes from 0x80, or 0 where there is none */
};

/* Written by code-pages.sh. Ends with a NULL name. */
extern const struct code_page code_pages[];
