#include "fio/data.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/noise.h"
#include "base/units.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define MOST_SOURCE_BYTES (64 * MIB)

static uint64_t largest_block(const struct job_target *target)
{
    uint64_t largest = 0;

    FOR_EACH_NODE (size, target->node, F_SIZE)
        largest = max_u64(largest, max_u64(size->number, node_number(size, F_SIZE_UP_TO)));
    return largest ? largest : node_number(target->node, F_BLOCK_SIZE);
}

/* ---- Verification ---- */

static bool is_off_sector(const struct job_target *target)
{
    static const enum field_id ids[] = { F_BLOCK_SIZE, F_RANDOM, F_STRIDE, F_BASE_OFFSET };
    uint64_t bits = 0;

    for (size_t i = 0; i < COUNT_OF(ids); i++)
        bits |= node_number(target->node, ids[i]);
    FOR_EACH_NODE (size, target->node, F_SIZE)
        bits |= size->number;
    return bits % NOISE_SECTOR_BYTES != 0;
}

static bool put_verify(const struct job_target *target)
{
    static const struct {
        enum job_option option;
        const char *reason;
    } conflicts[] = {
        { JOB_VERIFY_PATTERN, "verified writes carry diskspd's own stamps and data" },
        { JOB_BUFFER_COMPRESS_PERCENTAGE, "verified data cannot be compressible" },
        { JOB_DEDUPE_PERCENTAGE, "verified blocks all differ" },
        { JOB_VERIFY_BACKLOG, "writes are read back once, after the run" },
        { JOB_VERIFY_ONLY, "to check what a job wrote, give the same job rw=read" },
    };
    const struct job *job = target->job;

    for (size_t i = 0; i < COUNT_OF(conflicts); i++) {
        enum job_option option = conflicts[i].option;

        if (option == JOB_VERIFY_PATTERN ? job_states(job, option) : job_number(job, option) > 0)
            return job_refuse(target, option, "%s", conflicts[i].reason);
    }
    if (job_mode(job).does[JOB_TRIMS])
        return job_refuse(target, JOB_VERIFY, "a trimmed block may read back as anything");
    if (is_off_sector(target))
        return job_refuse(target, JOB_VERIFY,
                          "sizes, alignments and the offset must be multiples of 512 for it");
    if (job_number(job, JOB_VERIFY_DUMP) && target->clone == 0 && target->file == 0)
        job_warn(target, JOB_VERIFY_DUMP, "has no effect: a mismatch is named by its offset");

    struct node *verify = job_set(target, F_VERIFY, JOB_VERIFY, true);

    /* A job that only reads is there to find what an earlier one wrote. */
    if (!job_mode(job).does[JOB_WRITES])
        job_put_number(target, verify, F_VERIFY_STRICT, JOB_VERIFY, true);
    return true;
}

static bool read_verify(const struct job_target *target, bool *verifies)
{
    static const char *const kinds[] = { "0",        "null",         "md5",      "crc64",
                                         "crc32c",   "crc32c-intel", "crc32",    "crc16",
                                         "crc7",     "xxhash",       "sha512",   "sha256",
                                         "sha1",     "sha3-224",     "sha3-256", "sha3-384",
                                         "sha3-512", "meta",         "pattern" };
    const struct job *job = target->job;
    size_t kind = 0;

    while (kind < COUNT_OF(kinds) && strcmp(kinds[kind], job_text(job, JOB_VERIFY)) != 0)
        kind++;
    /* A verify_pattern alone turns verification on. Writes are stamped for a later job to check. */
    *verifies =
        (kind > 1 || (job_states(job, JOB_VERIFY_PATTERN) && !job_states(job, JOB_VERIFY))) &&
        (job_number(job, JOB_DO_VERIFY) || job_write_percent(job) > 0);
    return kind < COUNT_OF(kinds) ||
           job_refuse(target, JOB_VERIFY, "it takes 0, or a checksum such as crc32c or md5");
}

/* ---- What writes carry ---- */

/* Appends one piece of a buffer_pattern in hexadecimal, and returns what follows it; or NULL. */
static const char *append_piece(const char *text, char **hex)
{
    if (*text == '"') {
        for (text++; *text && *text != '"'; text++)
            text_append(hex, "%02x", (unsigned char)*text);
        return *text ? text + 1 : NULL;
    }
    if (text_starts_with(text, "0x")) {
        size_t digits = strspn(text + 2, HEX_DIGITS);

        /* In 0xab0xcd the last 0 starts the next piece. */
        digits -= digits > 1 && text_starts_with(text + 1 + digits, "0x");
        text_append(hex, "%s%.*s", digits % 2 ? "0" : "", (int)digits, text + 2);
        return digits ? text + 2 + digits : NULL;
    }
    if (!isdigit((unsigned char)text[*text == '-']))
        return NULL;

    char *end;
    long long number = strtoll(text, &end, 10);
    uint32_t rest = (uint32_t)number;

    /* The low byte comes first, and high bytes that are 0 are left out. */
    do
        text_append(hex, "%02x", rest & 0xff);
    while (rest >>= 8);
    return number >= INT32_MIN && number <= INT32_MAX ? end : NULL;
}

/* Leaves `hex` NULL if the bytes are zeros, or none are stated. */
static bool read_pattern(const struct job_target *target, char **hex)
{
    const char *text = job_text(target->job, JOB_BUFFER_PATTERN);

    if (!text)
        return true;
    if (strlen(text) > MOST_REPEATED_BYTES)
        return job_refuse(target, JOB_BUFFER_PATTERN, "it may have 4,096 characters at most");
    while (text && *text && *text != '\'')
        text = append_piece(text, hex);
    if (text && *text)
        return job_refuse(target, JOB_BUFFER_PATTERN, "a job never takes its data from a file");
    if (!text || !*hex || strlen(*hex) > 2 * MOST_REPEATED_BYTES)
        return job_refuse(target, JOB_BUFFER_PATTERN,
                          "it takes 0x and hexadecimal digits, a number, or text in double quotes");
    if (!(*hex)[strspn(*hex, "0")]) {
        free(*hex);
        *hex = NULL;
    }
    return true;
}

static struct node *put_pattern(const struct job_target *target, enum job_option cause,
                                enum write_pattern pattern)
{
    struct node *content = job_put(target, target->node, F_CONTENT, cause);

    job_put_number(target, content, F_PATTERN, cause, pattern);
    return content;
}

static bool put_reducible(const struct job_target *target, const char *hex)
{
    const struct job *job = target->job;
    uint64_t compress = job_number(job, JOB_BUFFER_COMPRESS_PERCENTAGE);
    uint64_t dedupe = job_number(job, JOB_DEDUPE_PERCENTAGE);
    uint64_t block_bytes = round_up(largest_block(target), 4 * KIB);
    uint64_t chunk_bytes =
        least_above_zero(job_number(job, JOB_BUFFER_COMPRESS_CHUNK), block_bytes);
    struct node *content = put_pattern(
        target, compress ? JOB_BUFFER_COMPRESS_PERCENTAGE : JOB_DEDUPE_PERCENTAGE, PATTERN_UNIQUE);

    if (dedupe == 100)
        return job_refuse(target, JOB_DEDUPE_PERCENTAGE, "with compressible data the most is 99");
    if (dedupe > 0)
        job_put_number(target, content, F_DEDUPE, JOB_DEDUPE_PERCENTAGE, dedupe);
    if (compress == 0)
        return true;
    job_put_number(target, content, F_COMPRESS, JOB_BUFFER_COMPRESS_PERCENTAGE, compress);
    if (hex)
        job_put_text(target, content, F_REPEATED_HEX, JOB_BUFFER_PATTERN, "%s", hex);
    if (chunk_bytes <= 4 * KIB)
        return true;
    if (dedupe > 0 || chunk_bytes % (4 * KIB) != 0)
        return job_refuse(target, JOB_BUFFER_COMPRESS_CHUNK,
                          "above 4k it must be a multiple of that, without dedupe_percentage");
    job_put_number(target, content, F_COMPRESS_CHUNK, JOB_BUFFER_COMPRESS_CHUNK, chunk_bytes);
    return true;
}

/* fio has a buffer for each request in flight. */
static void put_unchanging(const struct job_target *target, enum job_option cause, uint64_t buffers)
{
    struct node *source =
        job_put(target, put_pattern(target, cause, PATTERN_RANDOM), F_SOURCE, cause);
    uint64_t bytes = largest_block(target);

    job_put_number(target, source, F_SOURCE_SIZE, cause,
                   max_u64(bytes, min_u64(bytes * buffers, MOST_SOURCE_BYTES)));
}

static bool put_content(const struct job_target *target, const char *hex)
{
    const struct job *job = target->job;
    uint64_t compress = job_number(job, JOB_BUFFER_COMPRESS_PERCENTAGE);
    uint64_t dedupe = job_number(job, JOB_DEDUPE_PERCENTAGE);
    enum job_option fixed = job_states(job, JOB_BUFFER_PATTERN) ? JOB_BUFFER_PATTERN
                            : job_number(job, JOB_ZERO_BUFFERS) ? JOB_ZERO_BUFFERS
                                                                : JOB_BUFFER_COMPRESS_PERCENTAGE;
    bool is_fixed =
        compress == 100 || (fixed != JOB_BUFFER_COMPRESS_PERCENTAGE && !compress && !dedupe);
    bool writes = job_write_percent(job) > 0;

    if (is_fixed && writes && job_states(job, JOB_SCRAMBLE_BUFFERS) &&
        job_number(job, JOB_SCRAMBLE_BUFFERS))
        return job_refuse(target, JOB_SCRAMBLE_BUFFERS, "only random data can be scrambled");
    /* The file of a job that only reads is laid out with zeros too. */
    if (is_fixed && !hex)
        put_pattern(target, fixed, PATTERN_ZERO);
    else if (!writes)
        return true;
    else if (is_fixed)
        job_put_text(target, put_pattern(target, fixed, PATTERN_REPEATED), F_REPEATED_HEX, fixed,
                     "%s", hex);
    else if (dedupe == 100 && !compress)
        put_unchanging(target, JOB_DEDUPE_PERCENTAGE, 1);
    else if (compress || dedupe)
        return put_reducible(target, hex);
    else if (job_number(job, JOB_REFILL_BUFFERS))
        put_pattern(target, JOB_REFILL_BUFFERS, PATTERN_UNIQUE);
    else if (job_number(job, JOB_SCRAMBLE_BUFFERS))
        put_pattern(target, JOB_SCRAMBLE_BUFFERS, PATTERN_SCRAMBLED);
    else
        put_unchanging(target, JOB_SCRAMBLE_BUFFERS, job_number(job, JOB_IODEPTH));
    return true;
}

static bool translate_target(const struct job_target *target)
{
    char *hex = NULL;
    bool verifies;
    bool valid = read_verify(target, &verifies) && read_pattern(target, &hex) &&
                 (verifies ? put_verify(target) : put_content(target, hex));

    free(hex);
    return valid;
}

bool fio_translate_data(const struct stage *stage)
{
    const struct job *refused = NULL;

    for (const struct job_target *target = stage->targets;
         target < stage->targets + stage->target_count; target++)
        if (target->job != refused && !translate_target(target))
            refused = target->job;
    return !refused;
}
