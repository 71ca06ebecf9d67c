#include "fio/pattern.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fio/sizes.h"
#include "fio/values.h"
#include "profile/value.h"

enum { MOST_ZONES = 256 };

/* What a job issues. In a mix, [0] is of its reads and [1] of its writes; else both are alike. */
struct requests {
    uint64_t write_percent;
    bool trims;
    bool mixes;
    enum job_direction directions[2];
    struct job_sizes sizes[2];
    uint64_t random_percents[2];
    uint64_t gap_bytes; /* that sequential I/O skips after each request */

    bool is_random;   /* at all */
    bool sizes_by_op; /* reads and writes differ in their sizes or their alignment */
    bool has_one_size;
    bool separate_cursors;
    bool shuffled;
    bool covers; /* a pass reaches every block once */
};

/* ---- The mix and the sizes ---- */

static bool read_modifier(const struct job_target *target, struct requests *requests)
{
    struct job_mode mode = job_mode(target->job);
    uint64_t number = 0;

    if (mode.modifier &&
        !fio_parse_size(mode.modifier, target->job->settings[JOB_RW]->kb_base, &number))
        return job_refuse(target, JOB_RW, "after a colon it takes a size to skip, as in write:4k");
    if (mode.is_random)
        return number <= 1 || job_refuse(target, JOB_RW,
                                         "runs of a fixed length are not supported; "
                                         "percentage_random gives runs of a mean length");
    requests->gap_bytes = number;
    return number == 0 || requests->has_one_size ||
           job_refuse(target, JOB_RW, "a size to skip needs blocks of one size");
}

static bool read_requests(const struct job_target *target, struct requests *requests)
{
    const struct job *job = target->job;
    struct job_mode mode = job_mode(job);
    struct job_sizes *sizes = requests->sizes;
    const uint64_t *percents = requests->random_percents;
    uint64_t write_percent = job_write_percent(job);

    if (mode.does[JOB_TRIMS] && mode.does[JOB_WRITES])
        return job_refuse(target, JOB_RW,
                          "trims cannot be paired with writes; put a stonewall between a job that "
                          "trims and one that writes");
    *requests =
        (struct requests){ write_percent, mode.does[JOB_TRIMS], .mixes = write_percent % 100 != 0 };
    for (unsigned i = 0; i < 2; i++) {
        bool writes = requests->mixes ? i == 1 : write_percent == 100;
        enum job_direction direction = requests->trims ? JOB_TRIMS
                                       : writes        ? JOB_WRITES
                                                       : JOB_READS;

        requests->directions[i] = direction;
        if (!fio_read_sizes(target, direction, &sizes[i]))
            return false;
        if (mode.is_random)
            requests->random_percents[i] = job->settings[JOB_PERCENTAGE_RANDOM]->numbers[direction];
    }
    requests->is_random = percents[0] + percents[1] > 0;
    for (unsigned i = 0; i < 2 && !requests->is_random; i++)
        sizes[i].align_bytes = sizes[i].least_bytes;
    requests->sizes_by_op = fio_sizes_differ(&sizes[0], &sizes[1]);
    requests->has_one_size = !requests->sizes_by_op && sizes->least_bytes == sizes->most_bytes;
    if (!read_modifier(target, requests))
        return false;

    bool has_map = !job_number(job, JOB_NORANDOMMAP) ||
                   strcmp(job_text(job, JOB_RANDOM_GENERATOR), "lfsr") == 0;

    requests->shuffled = requests->is_random && has_map && !requests->sizes_by_op &&
                         sizes->align_bytes == sizes->least_bytes &&
                         job_has_default(job, JOB_RANDOM_DISTRIBUTION);
    requests->separate_cursors = requests->is_random ? percents[0] + percents[1] < 200
                                                     : requests->mixes || requests->gap_bytes > 0;
    requests->covers = !requests->separate_cursors && (requests->shuffled || !requests->is_random);
    return true;
}

static uint64_t common_alignment(const struct requests *requests)
{
    return requests->is_random
               ? common_divisor(requests->sizes[0].align_bytes, requests->sizes[1].align_bytes)
               : 0;
}

static void put_mix(const struct job_target *target, const struct requests *requests)
{
    const struct job_sizes *sizes = requests->sizes;

    if (requests->trims)
        job_set(target, F_TRIM_RATIO, JOB_RW, 100);
    if (requests->write_percent > 0)
        job_set(target, F_WRITE_RATIO, JOB_RW, requests->write_percent);
    if (requests->has_one_size) {
        job_set(target, F_BLOCK_SIZE, sizes->cause, sizes->least_bytes);
    } else if (requests->sizes_by_op) {
        fio_put_sizes(target, &sizes[0], SIZE_FOR_READS, common_alignment(requests));
        fio_put_sizes(target, &sizes[1], SIZE_FOR_WRITES, common_alignment(requests));
    } else {
        fio_put_sizes(target, sizes, SIZE_FOR_ALL, 0);
    }
}

/* ---- The offsets ---- */

/* Cuts up the text, such as "60/10:40/90". */
static bool put_zones(const struct job_target *target, char *text, bool in_percent)
{
    const enum job_option cause = JOB_RANDOM_DISTRIBUTION;
    uint32_t kb_base = target->job->settings[cause]->kb_base;
    struct node *zones = job_put(target, job_put(target, target->node, F_DISTRIBUTION, cause),
                                 in_percent ? F_PERCENT : F_ABSOLUTE, cause);
    enum field_id zone_id = in_percent ? F_PERCENT_RANGE : F_ABSOLUTE_RANGE;
    enum field_id share_id = in_percent ? F_PERCENT_IO : F_ABSOLUTE_IO;
    uint64_t shares = 0, extents = 0, count = 0;

    for (char *entry; (entry = strsep(&text, ":"));) {
        uint64_t share, extent;

        if (!fio_parse_size(strsep(&entry, "/"), kb_base, &share) || share > 100 || !entry ||
            !fio_parse_size(entry, kb_base, &extent) || extent == 0 || ++count > MOST_ZONES)
            return false;
        shares += share;
        extents = add_capped(extents, extent);
        job_put_number(target, job_put_number(target, zones, zone_id, cause, extent), share_id,
                       cause, share);
    }
    if (in_percent && extents < 100)
        job_put_number(target, job_put_number(target, zones, zone_id, cause, 100 - extents),
                       share_id, cause, 0);
    return shares == 100 && (!in_percent || extents <= 100);
}

static bool put_distribution(const struct job_target *target, const struct requests *requests)
{
    const enum job_option cause = JOB_RANDOM_DISTRIBUTION;
    const char *text = job_text(target->job, cause);
    const char *value = strchr(text, ':') ? strchr(text, ':') + 1 : "";
    uint64_t exponent;

    if (strcmp(text, "random") == 0)
        return true;
    if (strcmp(text, "zipf") == 0 || text_starts_with(text, "zipf:")) {
        if (!value_parse(F_ZIPF, *value ? value : "1.1", &exponent))
            return job_refuse(target, cause, "zipf takes one number, above 0 and up to 10");
        job_put_number(target, job_put(target, target->node, F_DISTRIBUTION, cause), F_ZIPF, cause,
                       exponent);
        return true;
    }
    if (!text_starts_with(text, "zoned:") && !text_starts_with(text, "zoned_abs:"))
        return job_refuse(target, cause,
                          "the distributions are random, zipf, zoned and zoned_abs; for skew like "
                          "that of pareto, use zipf");

    char *zones = fio_direction_text(value, requests->directions[0]);
    char *others = fio_direction_text(value, requests->directions[1]);
    bool valid = strcmp(zones, others) == 0
                     ? put_zones(target, zones, text_starts_with(text, "zoned:")) ||
                           job_refuse(target, cause,
                                      "it takes up to 256 zones that share 100%% of the I/O, such "
                                      "as zoned:80/20:20/80 or zoned_abs:80/1g:20/9g")
                     : job_refuse(target, cause, "reads and writes must have the same zones");

    free(zones);
    free(others);
    return valid;
}

static bool put_offsets(const struct job_target *target, const struct requests *requests)
{
    const struct job_sizes *sizes = requests->sizes;
    const uint64_t *percents = requests->random_percents;
    uint64_t align_bytes = common_alignment(requests);

    if (requests->separate_cursors)
        job_set(target, F_SEPARATE_CURSORS, JOB_RW, true);
    if (requests->gap_bytes > 0)
        job_set(target, F_STRIDE, JOB_RW, add_capped(sizes->least_bytes, requests->gap_bytes));
    if (!requests->is_random)
        return true;
    /* With 0 the alignment follows the block size, also when that is set or varied. */
    if (align_bytes == min_u64(sizes[0].least_bytes, sizes[1].least_bytes))
        job_set(target, F_RANDOM, JOB_RW, 0);
    else
        job_set(target, F_RANDOM, JOB_BA, align_bytes);
    if (percents[0] != percents[1]) {
        job_set(target, F_READ_RANDOM_RATIO, JOB_PERCENTAGE_RANDOM, percents[0]);
        job_set(target, F_WRITE_RANDOM_RATIO, JOB_PERCENTAGE_RANDOM, percents[1]);
    } else if (percents[0] < 100) {
        job_set(target, F_RANDOM_RATIO, JOB_PERCENTAGE_RANDOM, percents[0]);
    }
    if (requests->shuffled)
        job_set(target, F_SHUFFLE, JOB_RW, true);
    return put_distribution(target, requests);
}

/* The targets of one time span differ in their offsets anyway. A seed also sets apart those of
 * later time spans, and the hot blocks of clones. */
static void put_seed(const struct stage *stage, const struct job_target *target,
                     const struct requests *requests)
{
    const struct job *job = target->job;
    bool is_seeded = job_states(job, JOB_RANDSEED);
    uint64_t seed = is_seeded ? job_number(job, JOB_RANDSEED) : 0;

    if (!requests->is_random && !requests->mixes && requests->has_one_size)
        return;
    if (!is_seeded && !job_number(job, JOB_RANDREPEAT) && !job_number(job, JOB_ALLRANDREPEAT))
        job_set(target, F_TARGET_SEED, JOB_RANDREPEAT, 0);
    else if (is_seeded || (requests->is_random && stage->first_job > 0) ||
             (node_find(target->node, F_ZIPF) && stage->target_count > 1))
        job_set(target, F_TARGET_SEED, JOB_RANDSEED,
                (seed * LIMIT_JOBS + stage->first_job) % UINT32_MAX + 1);
}

/* ---- The amount ---- */

/* 0 if only the file or device can tell. */
static uint64_t range_of(const struct job_target *target)
{
    const struct node *node = target->node;

    if (node_find(node, F_RANGE_SIZE) || node_find(node, F_APPEND))
        return node_number(node, node_find(node, F_APPEND) ? F_FILE_SIZE : F_RANGE_SIZE);
    if (!node_find(node, F_MAX_OFFSET) || node_find(node, F_BASE_PERCENT) ||
        node_find(node, F_RANGE_PERCENT))
        return 0;
    return node_number(node, F_MAX_OFFSET) - node_number(node, F_BASE_OFFSET);
}

/* What a clone does in all its loops, over all its files. */
struct amount {
    enum job_option cause;
    uint64_t passes; /* or 0, and then */
    uint64_t bytes;
    uint64_t ios;          /* 0: no limit */
    uint64_t unit_bytes;   /* the smallest block */
    uint64_t units;        /* in the ranges of all files; 0 if that is not known */
    uint64_t units_before; /* in those that have had their part */
};

static bool read_amount(const struct job_target *first, const struct requests *requests,
                        struct amount *amount)
{
    const struct job *job = first->job;
    uint64_t unit = min_u64(requests->sizes[0].least_bytes, requests->sizes[1].least_bytes);
    uint64_t loops = job_number(job, JOB_LOOPS), range = 0, units = 0;

    for (uint32_t i = 0; i < first->file_count; i++) {
        range = add_capped(range, range_of(first + i));
        units = add_capped(units, range_of(first + i) / max_u64(unit, 1));
    }

    /* Beside a filesize, a smaller size is the amount. */
    uint64_t size = job->settings[JOB_SIZE]->is_percent
                        ? range
                        : least_above_zero(range, job_number(job, JOB_SIZE));
    uint64_t bytes = job_number(job, JOB_IO_SIZE);
    enum job_option cause = bytes ? JOB_IO_SIZE : JOB_SIZE;

    if (job->settings[JOB_IO_SIZE]->is_percent) {
        if (size == 0 && bytes % 100 != 0)
            return job_refuse(first, JOB_IO_SIZE, "a percentage needs a size in bytes");
        bytes = multiply_divide(size, bytes, 100);
    }
    if (bytes == 0 && job_states(job, JOB_FILESIZE))
        bytes = size;
    *amount = (struct amount){ .cause = cause,
                               .bytes = multiply_capped(bytes, loops),
                               .ios = multiply_capped(job_number(job, JOB_NUMBER_IOS), loops),
                               .unit_bytes = unit,
                               .units = units };
    if (bytes == 0 || (bytes == range && !job_states(job, JOB_IO_SIZE))) {
        amount->passes = loops;
    } else if (range > 0 && bytes > range && (requests->shuffled || !requests->is_random)) {
        /* A loop ends with a pass. Only then does fio go on until it has moved io_size, and it
         * begins no pass for less than a block. */
        uint64_t passes = bytes / range + (bytes % range >= requests->sizes->most_bytes);
        uint64_t most_bytes = multiply_capped(max_u64(passes, loops), range);

        if (range % requests->sizes->least_bytes == 0)
            amount->bytes = min_u64(amount->bytes, most_bytes);
    }
    return true;
}

/* A file's part of a clone's `total` of requests or units. Files that take turns get equal parts,
 * and those that are served one by one fill up in order. */
static uint64_t part_of(const struct job_target *target, uint64_t total,
                        const struct amount *amount)
{
    if (!text_starts_with(job_text(target->job, JOB_FILE_SERVICE_TYPE), "sequential") ||
        amount->units == 0)
        return total / target->file_count + (target->file < total % target->file_count);

    uint64_t own = range_of(target) / max_u64(amount->unit_bytes, 1), rest = total % amount->units;
    return total / amount->units * own + min_u64(rest - min_u64(rest, amount->units_before), own);
}

static bool put_amount(const struct job_target *target, const struct requests *requests,
                       struct amount *amount)
{
    uint64_t unit = max_u64(amount->unit_bytes, 1);
    uint64_t bytes = multiply_capped(part_of(target, divide_up(amount->bytes, unit), amount), unit);
    uint64_t ios = part_of(target, amount->ios, amount);

    amount->units_before = add_capped(amount->units_before, range_of(target) / unit);
    if ((amount->passes == 0 && bytes == 0) || (amount->ios > 0 && ios == 0))
        return job_refuse(target, amount->ios > 0 && ios == 0 ? JOB_NUMBER_IOS : amount->cause,
                          "it leaves some of the job's files without any I/O");
    if (ios > 0)
        job_set(target, F_TOTAL_IOS, JOB_NUMBER_IOS, ios);
    if (amount->passes == 0) {
        job_set(target, F_TOTAL_BYTES, amount->cause, bytes);
        return true;
    }
    job_set(target, F_PASSES, JOB_LOOPS, amount->passes);
    if (requests->is_random && !requests->shuffled)
        job_set(target, F_SHUFFLE, JOB_NORANDOMMAP, false);
    if (requests->covers && (range_of(target) == 0 || range_of(target) % unit != 0))
        job_set(target, F_WHOLE_BLOCKS, JOB_BS, true);
    return true;
}

static bool translate_clone(const struct stage *stage, const struct job_target *first)
{
    const struct job *job = first->job;
    bool is_timed = job_is_timed(job);
    struct requests requests = { 0 };
    struct amount amount = { 0 };

    if (!read_requests(first, &requests) || (!is_timed && !read_amount(first, &requests, &amount)))
        return false;
    for (const struct job_target *target = first; target < first + first->file_count; target++) {
        put_mix(target, &requests);
        if (!put_offsets(target, &requests) ||
            (!is_timed && !put_amount(target, &requests, &amount)))
            return false;
        put_seed(stage, target, &requests);
        if (!requests.has_one_size && (requests.separate_cursors || !requests.is_random))
            job_set(target, F_WHOLE_BLOCKS, requests.sizes->cause, true);
    }
    return true;
}

bool fio_translate_pattern(const struct stage *stage)
{
    const struct job *refused = NULL;

    for (const struct job_target *first = stage->targets;
         first < stage->targets + stage->target_count; first += first->file_count)
        if (first->job != refused && !translate_clone(stage, first))
            refused = first->job;
    return !refused;
}
