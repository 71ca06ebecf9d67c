/* The input is a file for -X, in any encoding. What follows a form feed is a second file, b.xml,
 * which the first may extend and is compared with. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "fuzz/fuzz.h"
#include "profile/check.h"
#include "profile/diff.h"

static char folder[] = "/tmp/diskspd-fuzz-XXXXXX";
static char *paths[2];
static FILE *nowhere;

static void clean_up(void)
{
    unlink(paths[0]);
    unlink(paths[1]);
    rmdir(folder);
}

static void set_up(void)
{
    nowhere = fopen("/dev/null", "w");
    if (!nowhere || !mkdtemp(folder))
        abort();
    paths[0] = text_format("%s/a.xml", folder);
    paths[1] = text_format("%s/b.xml", folder);
    atexit(clean_up);
}

static void save(const char *path, const uint8_t *data, size_t size)
{
    FILE *file = fopen(path, "w");

    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size);
    size_t first = feed ? (size_t)(feed - data) : size;
    size_t second = feed ? first + 1 : size;
    char *targets[] = { "t.dat", "u{n}.dat" };

    if (!nowhere)
        set_up();
    save(paths[0], data, first);
    save(paths[1], data + second, size - second);
    fuzz_profile(&(struct profile_request){
        .purpose = PURPOSE_PRINT, .path = paths[0], .targets = targets, .target_count = size % 3 });
    check_files(&(struct profile_request){ .targets = paths, .target_count = 1 }, nowhere);
    if (feed)
        diff_files(&(struct profile_request){ .targets = paths, .target_count = 2 }, nowhere);
    return 0;
}
