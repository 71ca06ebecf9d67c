/* How a local file system keeps one open file. Nothing here reads or changes the file's data. The
 * descriptor stays the caller's, and any thread may call. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct file_range {
    uint64_t start;
    uint64_t length; /* 0: to the end of the file */
};

struct file_layout {
    bool has_attributes;     /* the next three are known */
    bool no_copy_on_write;   /* chattr +C */
    bool always_compresses;  /* chattr +c */
    bool never_compresses;   /* chattr +m */
    double compressed_share; /* of the range, 0 to 1, from a sample; 0 if not known */
    bool unsettled;          /* some of the range is only in the page cache yet */
};

/* Gives all zeros if the file system does not say, or does not answer in time. */
struct file_layout layout_read(int fd, struct file_range range);
