#include "guard/content.h"

#include <blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/noise.h"
#include "base/units.h"
#include "guard/origin.h"
#include "target/direct.h"
#include "target/gaps.h"
#include "target/mark.h"
#include "target/source.h"
#include "target/watchdog.h"

#define WHOLE_BYTES GIB
#define READ_BYTES (4 * MIB)
#define EDGE_BYTES MIB
#define BLOCK_BYTES (64 * KIB)
enum { BLOCK_COUNT = 64 };

#define ALL_OURS UINT64_MAX

/* ---- Reading in a child process ---- */

struct reading {
    /* Fills in the answer, which may hold no pointers. Only `fd` is open. */
    void (*take)(int fd, const void *question, void *answer);
    const void *question;
    void *answer;
    size_t answer_bytes; /* PIPE_BUF at most */
};

/* What the child writes to its pipe: any number of the first, then the second and the answer. */
enum news { NEWS_ALIVE, NEWS_ANSWER };

static bool in_child;

static void send_bytes(const void *bytes, size_t count)
{
    if (write(STDOUT_FILENO, bytes, count) != (ssize_t)count)
        _exit(STATUS_FAILED);
}

/* A sign of life for the watchdog, from within `take`. */
static void show_life(void)
{
    if (in_child)
        send_bytes(&(char){ NEWS_ALIVE }, 1);
    else
        watchdog_beat();
}

/* It keeps no other descriptor, so that if it hangs it holds none of the user's locks or pipes. */
static _Noreturn void be_child(int fd, const struct reading *reading, int pipe_fd)
{
    int target = fcntl(fd, F_DUPFD, 3), out = fcntl(pipe_fd, F_DUPFD, 3);

    in_child = true;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (dup2(target, STDIN_FILENO) < 0 || dup2(out, STDOUT_FILENO) < 0)
        _exit(STATUS_FAILED);
    closefrom(STDERR_FILENO);
    reading->take(STDIN_FILENO, reading->question, reading->answer);
    send_bytes(&(char){ NEWS_ANSWER }, 1);
    send_bytes(reading->answer, reading->answer_bytes);
    _exit(STATUS_OK);
}

static bool receive_bytes(int pipe_fd, void *bytes, size_t count)
{
    return TEMP_FAILURE_RETRY(read(pipe_fd, bytes, count)) == (ssize_t)count;
}

static bool await_answer(int pipe_fd, const char *path, const struct reading *reading,
                         struct error *err)
{
    char news = NEWS_ALIVE;

    while (receive_bytes(pipe_fd, &news, 1) && news == NEWS_ALIVE) {
        if (!watchdog_beat()) {
            error_note(err, STATUS_SIGNAL, "interrupted while reading %s", path);
            return false;
        }
    }
    return (news == NEWS_ANSWER &&
            receive_bytes(pipe_fd, reading->answer, reading->answer_bytes)) ||
           error_set(err, "cannot see what %s holds: the process that read it has died", path);
}

/* Fails if the child dies, or at its next sign of life once a stop was asked for. If no child can
 * be started, this process does the reading. */
static bool read_in_child(int fd, const char *path, const struct reading *reading,
                          struct error *err)
{
    int ends[2];
    bool answered = true;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(err, errno, "cannot see what %s holds", path);

    pid_t child = fork();
    if (child == 0)
        be_child(fd, reading, ends[1]);
    close(ends[1]);
    if (child > 0) {
        answered = await_answer(ends[0], path, reading, err);
        if (!answered)
            kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    } else {
        reading->take(fd, reading->question, reading->answer);
    }
    close(ends[0]);
    return answered;
}

/* ---- Signatures ---- */

static const char *probed(blkid_probe probe, const char *name)
{
    const char *value = NULL;

    return blkid_probe_lookup_value(probe, name, &value, NULL) == 0 ? value : NULL;
}

static char *signature_name(blkid_probe probe)
{
    const char *type = probed(probe, "TYPE"), *table = probed(probe, "PTTYPE");
    const char *usage = probed(probe, "USAGE"), *label = probed(probe, "LABEL");
    char *name = NULL;

    if (type && usage && strcmp(usage, "filesystem") == 0)
        name = text_format("a file system (%s)", type);
    else if (type)
        name = text_format("a signature (%s)", type);
    else if (table)
        name = text_format("a partition table (%s)", table);
    if (name && label)
        text_append(&name, " labelled \"%s\"", label);
    return name;
}

/* Sets *name to "a file system (ext4)" or the like, which the caller frees, or to NULL. */
static bool find_signature(int fd, const char *path, char **name, struct error *err)
{
    blkid_probe probe = blkid_new_probe();
    int status = probe ? blkid_probe_set_device(probe, fd, 0, 0) : -1;

    *name = NULL;
    if (status == 0) {
        blkid_probe_enable_partitions(probe, 1);
        /* A damaged superblock may be all that leads back to someone's data. */
        blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_USAGE |
                                                     BLKID_SUBLKS_LABEL | BLKID_SUBLKS_BADCSUM);
    }
    while (status == 0 && !*name && (status = blkid_do_probe(probe)) == 0)
        *name = signature_name(probe);

    int cause = errno;
    blkid_free_probe(probe);
    return status >= 0 || error_system(err, cause, "cannot look for signatures on %s", path);
}

static void probe_signature(int fd, const void *path, void *answer)
{
    bool *found = answer;
    char *name = NULL;
    struct error ignored;

    *found = find_signature(fd, path, &name, &ignored) && name;
    free(name);
}

bool content_may_be_image(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool found = false;
    struct reading reading = { probe_signature, path, &found, sizeof found };
    struct error ignored;

    if (fd < 0)
        return false;

    bool answered = read_in_child(fd, path, &reading, &ignored);
    close(fd);
    return found || !answered;
}

static void probe_uuid(int fd, const void *question, void *answer)
{
    const uint64_t *offset = question;
    struct uuid *uuid = answer;
    blkid_probe probe = blkid_new_probe();

    if (probe && blkid_probe_set_device(probe, fd, (blkid_loff_t)*offset, 0) == 0) {
        blkid_probe_enable_partitions(probe, 1);
        while (!uuid->text[0] && blkid_do_probe(probe) == 0) {
            const char *found = probed(probe, probed(probe, "UUID") ? "UUID" : "PTUUID");

            snprintf(uuid->text, sizeof uuid->text, "%s", found ? found : "");
        }
    }
    blkid_free_probe(probe);
}

struct uuid content_uuid(const char *path, uint64_t offset)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct uuid uuid = { 0 };
    struct error ignored;

    if (fd < 0)
        return uuid;
    if (!read_in_child(fd, path, &(struct reading){ probe_uuid, &offset, &uuid, sizeof uuid },
                       &ignored))
        uuid = (struct uuid){ .unknown = true };
    close(fd);
    return uuid;
}

/* ---- The sample of the data ---- */

struct sampler {
    int fd;
    uint64_t size_bytes;
    const struct origin *origin;
    size_t margin_bytes; /* read on either side for context; direct I/O is aligned to it */
    char *buffer;        /* READ_BYTES and four margins */
    uint64_t stopped_at; /* ALL_OURS until something is foreign or unreadable */
    int errnum;
};

static bool read_range(struct sampler *sampler, uint64_t start, uint64_t end)
{
    size_t asked = round_up(end - start, sampler->margin_bytes);

    for (size_t have = 0; have < end - start;) {
        /* A longer read may be split up, and a failure of one part only make it short. */
        size_t bytes = min_u64(asked - have, max_u64(MIB, sampler->margin_bytes));
        ssize_t got = pread(sampler->fd, sampler->buffer + have, bytes, (off_t)(start + have));

        if (got > 0) {
            have += (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            sampler->errnum = got == 0 ? ENODATA : errno;
            sampler->stopped_at = start + have;
            return false;
        }
        show_life();
    }
    return true;
}

/* At most READ_BYTES. */
static void sample_chunk(struct sampler *sampler, uint64_t from, uint64_t to)
{
    size_t margin = sampler->margin_bytes;

    from = round_down(from, margin);
    to = min_u64(round_up(to, margin), sampler->size_bytes);

    uint64_t start = from - min_u64(from, margin), end = min_u64(to + margin, sampler->size_bytes);
    if (!read_range(sampler, start, end))
        return;

    uint64_t foreign = start + origin_find_foreign(sampler->origin, sampler->buffer, end - start,
                                                   from - start, to - start);
    if (foreign < to)
        sampler->stopped_at = round_down(foreign, NOISE_SECTOR_BYTES);
}

static void sample_range(struct sampler *sampler, uint64_t start, uint64_t end)
{
    for (; start < end && sampler->stopped_at == ALL_OURS; start += READ_BYTES)
        sample_chunk(sampler, start, min_u64(start + READ_BYTES, end));
}

/* Goes by the data alone: most of a disk image is holes, which prove nothing. */
static void sample_data(struct sampler *sampler, const struct gaps *gaps)
{
    uint64_t size_bytes = sampler->size_bytes, data_bytes = size_bytes - gaps->bytes;
    bool whole = data_bytes <= WHOLE_BYTES;
    uint64_t step_bytes = data_bytes / BLOCK_COUNT, skip_bytes = 0;

    if (!whole) {
        sample_range(sampler, 0, EDGE_BYTES);
        sample_range(sampler, size_bytes - EDGE_BYTES, size_bytes);
    }
    for (size_t i = 0; i <= gaps->count; i++) {
        uint64_t from = i == 0 ? 0 : gaps->ranges[i - 1].end;

        /* Reading through a short gap costs less than another request. */
        while (whole && i < gaps->count &&
               gaps->ranges[i].end - gaps->ranges[i].start < BLOCK_BYTES)
            i++;

        uint64_t to = i == gaps->count ? size_bytes : gaps->ranges[i].start;
        /* Where there are few stretches of data, each gets a look, however short it is. */
        uint64_t at = gaps->count < BLOCK_COUNT ? from : from + skip_bytes;

        if (whole) {
            sample_range(sampler, from, to);
            continue;
        }
        for (; at < to; at += step_bytes)
            sample_range(sampler, at, min_u64(at + BLOCK_BYTES, to));
        skip_bytes = at - to;
    }
}

/* Gives the offset of a sector that diskspd did not write, or ALL_OURS. */
static bool sample_target(int fd, const char *path, uint64_t size_bytes,
                          const struct origin *origin, uint64_t *foreign_offset, struct error *err)
{
    struct sampler sampler = { .size_bytes = size_bytes,
                               .origin = origin,
                               .margin_bytes = max_u64(direct_safe_unit(fd), ORIGIN_CONTEXT_BYTES),
                               .stopped_at = ALL_OURS };

    sampler.buffer = aligned_alloc(sampler.margin_bytes, READ_BYTES + 4 * sampler.margin_bytes);
    if (!sampler.buffer)
        return error_system(err, ENOMEM, "cannot sample %s", path);

    struct gaps gaps = gaps_find(fd, 0, size_bytes);
    int direct_fd = direct_reopen(fd, O_RDONLY | O_DIRECT);

    sampler.fd = direct_fd >= 0 ? direct_fd : fd;
    sample_data(&sampler, &gaps);
    if (direct_fd >= 0)
        close(direct_fd);
    gaps_free(&gaps);
    free(sampler.buffer);

    *foreign_offset = sampler.stopped_at;
    if (sampler.errnum != 0)
        return error_system(err, sampler.errnum,
                            "cannot read %s at offset %" PRIu64 " to see whether it holds data",
                            path, sampler.stopped_at);
    return true;
}

/* NULL if the source is a file. */
static const char *hex_of(const char *source)
{
    return text_starts_with(source, SOURCE_HEX_PREFIX) ? source + strlen(SOURCE_HEX_PREFIX) : NULL;
}

static void add_repeated(struct origin *origin, const char *hex)
{
    /* Enough repeats to hold each piece that a cut is found by, wherever in the bytes it starts. */
    size_t bytes = 32 * strlen(hex) + 4 * KIB;
    char *buffer = memory_zeroed(bytes, 1);

    source_repeat(buffer, bytes, hex);
    origin_add_source(origin, buffer, bytes);
}

/* A source that is gone accounts for no data, and the target cannot account for its own. */
static void add_source(struct origin *origin, const char *path, uint64_t bytes,
                       const struct identity *target)
{
    if (hex_of(path)) {
        add_repeated(origin, hex_of(path));
        return;
    }

    struct identity source = identity_at_a_glance(path);
    struct error ignored;

    /* The buffer repeats a short file, and two repeats hold every cut of it. */
    if (source.kind == TARGET_FILE)
        bytes = min_u64(bytes, 2 * source.size_bytes + 4 * KIB);
    else if (source.kind != TARGET_DEVICE)
        return;

    char *buffer = identity_same(&source, target) ? NULL : malloc(bytes);
    if (buffer && source_fill(buffer, bytes, path, &ignored))
        origin_add_source(origin, buffer, bytes);
    else
        free(buffer);
}

static void add_sources(struct origin *origin, int fd, const struct content_query *query)
{
    struct mark mark = mark_read(fd);

    for (size_t i = 0; i < query->source_count; i++) {
        const struct write_source *source = &query->sources[i];

        /* A large target that holds nothing but a few bytes over and over is nobody's data. */
        if (query->written || (hex_of(source->path) && query->identity->size_bytes >= BLOCK_BYTES))
            add_source(origin, source->path, source->bytes, query->identity);
        if (source->bytes >= mark.source_bytes && strcmp(source->path, mark.source_path) == 0)
            mark.source_bytes = 0;
    }
    if (mark.source_bytes > 0)
        add_source(origin, mark.source_path, mark.source_bytes, query->identity);
}

struct examination {
    bool ok;
    char finding[512];
    struct error err;
};

static void examine(int fd, const void *question, void *answer)
{
    const struct content_query *query = question;
    struct examination *result = answer;
    struct origin origin = { .accepts_scraps = query->written };
    uint64_t offset = ALL_OURS;
    char *signature = NULL;

    add_sources(&origin, fd, query);
    result->ok = query->identity->kind != TARGET_DEVICE ||
                 find_signature(fd, query->path, &signature, &result->err);
    if (result->ok && !signature)
        result->ok = sample_target(fd, query->path, query->identity->size_bytes, &origin, &offset,
                                   &result->err);
    if (signature)
        snprintf(result->finding, sizeof result->finding, "holds %s", signature);
    else if (offset != ALL_OURS)
        snprintf(result->finding, sizeof result->finding,
                 "holds data that diskspd did not write (at offset %" PRIu64 ")", offset);
    free(signature);
    origin_free(&origin);
}

bool content_examine(int fd, const struct content_query *query, char **finding, struct error *err)
{
    struct examination result = { 0 };
    struct reading reading = { examine, query, &result, sizeof result };

    if (!read_in_child(fd, query->path, &reading, err))
        return false;
    if (!result.ok)
        *err = result.err;
    else if (result.finding[0])
        *finding = text_copy(result.finding);
    return result.ok;
}
