/* The input is checked twice against a small target: as a journal, and as the records of one. The
 * second gets past the checksums. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/units.h"
#include "fuzz/fuzz.h"
#include "journal/check.h"
#include "journal/format.h"

enum { TARGET_BYTES = 16 * KIB, KEY = 1, ID = 2 };

static char *target;

static void remove_target(void)
{
    unlink(target);
}

/* Sealed by writes that overlap. */
static void make_target(void)
{
    static char data[TARGET_BYTES];
    struct journal_feed feed = { 0 };
    const struct journal_tap tap = { &feed, KEY, 0 };
    static char path[] = "/tmp/diskspd-fuzz-XXXXXX";
    int fd = mkstemp(path);

    for (size_t bytes = TARGET_BYTES; bytes >= KIB; bytes /= 2)
        journal_seal(&tap, data, 0, bytes);
    if (write(fd, data, sizeof data) != sizeof data || close(fd) != 0)
        abort();
    target = path;
    atexit(remove_target);
}

static void check(const void *data, size_t size)
{
    FILE *journal = fmemopen((void *)data, size, "r"), *out = fopen("/dev/null", "we");

    if (!target)
        make_target();
    if (!journal || !out)
        abort();

    enum exit_status status = journal_check(journal, "journal", &target, 1, out);

    if (status != STATUS_OK && status != STATUS_FAILED && status != STATUS_BAD_INPUT &&
        status != STATUS_INCONCLUSIVE)
        abort();
    fclose(out);
    fclose(journal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct journal_encoder encoder;
    static char journal[sizeof(struct journal_head) + sizeof encoder];
    struct journal_head head = journal_make_head(ID, 0);

    if (size == 0)
        return 0;
    check(data, size);
    encoder = (struct journal_encoder){ ID, .frame.position = sizeof head };
    journal_encode(&encoder, &(struct journal_record){ .kind = RECORD_TARGET },
                   &(struct journal_target){ KEY, TARGET_BYTES, .path = "/t.dat" });
    size = min_u64(size, sizeof encoder.records - encoder.frame.bytes);
    memcpy(encoder.records + encoder.frame.bytes, data, size);
    encoder.frame.bytes += (uint32_t)size;
    size = journal_frame_close(&encoder);
    memcpy(journal, &head, sizeof head);
    memcpy(journal + sizeof head, (char *)&encoder + offsetof(struct journal_encoder, frame), size);
    check(journal, sizeof head + size);
    return 0;
}
