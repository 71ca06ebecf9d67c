#include "fio/sizes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fio/values.h"

#define SHARE_OF_THE_REST UINT64_MAX

char *fio_direction_text(const char *text, enum job_direction direction)
{
    for (unsigned i = 0; i < direction && strchr(text, ','); i++)
        text = strchr(text, ',') + 1;
    return text_format("%.*s", (int)strcspn(text, ","), text);
}

/* Cuts up the text, such as "4k/50:8k/:16k". */
static bool parse_split(char *text, uint32_t kb_base, struct job_sizes *sizes)
{
    for (char *entry; (entry = strsep(&text, ":"));) {
        const char *bytes = strsep(&entry, "/");
        struct split_size size = { .percent = SHARE_OF_THE_REST };

        if (sizes->count == MOST_SPLIT_SIZES || !fio_parse_size(bytes, kb_base, &size.bytes) ||
            size.bytes == 0 ||
            (entry && *entry &&
             (!fio_parse_size(entry, kb_base, &size.percent) || size.percent > 100)))
            return false;
        if (size.percent > 0)
            sizes->split[sizes->count++] = size;
    }
    return sizes->count > 0;
}

/* Sizes without a percentage divide what the others leave, and the commonest gets what remains. */
static bool complete_split(struct job_sizes *sizes)
{
    struct split_size *end = sizes->split + sizes->count, *commonest = sizes->split;
    uint64_t stated = 0, blanks = 0, sum = 0;

    sizes->least_bytes = UINT64_MAX;
    sizes->most_bytes = 0;
    for (const struct split_size *size = sizes->split; size < end; size++) {
        blanks += size->percent == SHARE_OF_THE_REST;
        stated += size->percent == SHARE_OF_THE_REST ? 0 : size->percent;
        sizes->least_bytes = min_u64(sizes->least_bytes, size->bytes);
    }
    if (stated + blanks > 100)
        return false;
    for (struct split_size *size = sizes->split; size < end; size++) {
        if (size->percent == SHARE_OF_THE_REST)
            size->percent = (100 - stated) / max_u64(blanks, 1);
        if (size->percent >= commonest->percent)
            commonest = size;
        sum += size->percent;
        size->bytes = round_down(size->bytes, sizes->least_bytes);
        sizes->most_bytes = max_u64(sizes->most_bytes, size->bytes);
    }
    commonest->percent += 100 - sum;
    if (sizes->least_bytes == sizes->most_bytes)
        sizes->count = 0;
    return true;
}

/* Leaves the sizes as they are if the option gives none for the direction. */
static bool read_mix(const struct job_target *target, enum job_option option,
                     enum job_direction direction, struct job_sizes *sizes)
{
    const struct job_setting *setting = target->job->settings[option];
    char *text = fio_direction_text(setting->text ? setting->text : "", direction);
    bool valid = true;

    if (*text) {
        *sizes = (struct job_sizes){ .cause = option };
        valid =
            option == JOB_BSSPLIT
                ? parse_split(text, setting->kb_base, sizes) && complete_split(sizes)
                : fio_parse_range(text, setting->kb_base, &sizes->least_bytes, &sizes->most_bytes);
    }
    free(text);
    return valid ||
           job_refuse(target, option, "%s",
                      option == JOB_BSRANGE ? "it takes a range such as 4k-64k"
                                            : "it takes up to 64 sizes with percentages that add "
                                              "up to 100 at most, such as 4k/90:64k/10");
}

bool fio_read_sizes(const struct job_target *target, enum job_direction direction,
                    struct job_sizes *sizes)
{
    const struct job *job = target->job;
    uint64_t bytes = job->settings[JOB_BS]->numbers[direction];
    uint64_t align_bytes = job->settings[JOB_BA]->numbers[direction];

    *sizes = (struct job_sizes){ JOB_BS, bytes, bytes, .count = 0 };
    if (job_states(job, JOB_BSSPLIT) && job_later(job, JOB_BSSPLIT, JOB_BSRANGE) == JOB_BSRANGE)
        return job_refuse(target, JOB_BSRANGE, "an earlier bssplit gives the sizes too");
    if (!read_mix(target, JOB_BSRANGE, direction, sizes) ||
        !read_mix(target, JOB_BSSPLIT, direction, sizes))
        return false;
    if (sizes->least_bytes == 0 || sizes->most_bytes > UINT32_MAX)
        return job_refuse(target, sizes->cause, "a block has 1 byte at least, and less than 4 GiB");
    /* Reads and writes may each have such a range. */
    if (sizes->count == 0 && sizes->most_bytes / sizes->least_bytes > LIMIT_BLOCK_SIZES / 2)
        return job_refuse(target, sizes->cause,
                          "its largest size may be 2,048 times its smallest; use bssplit");
    sizes->most_bytes = round_down(sizes->most_bytes, sizes->least_bytes);
    sizes->align_bytes = align_bytes ? align_bytes : sizes->least_bytes;
    return true;
}

bool fio_sizes_differ(const struct job_sizes *a, const struct job_sizes *b)
{
    return a->least_bytes != b->least_bytes || a->most_bytes != b->most_bytes ||
           a->align_bytes != b->align_bytes || a->count != b->count ||
           memcmp(a->split, b->split, a->count * sizeof *a->split) != 0;
}

void fio_put_sizes(const struct job_target *target, const struct job_sizes *sizes,
                   enum size_use use, uint64_t align_bytes)
{
    enum job_option cause = sizes->cause;
    struct node *list = job_put(target, target->node, F_BLOCK_SIZES, cause);

    for (size_t i = 0; i < max_u64(sizes->count, 1); i++) {
        struct node *size = job_put_number(
            target, list, F_SIZE, cause, sizes->count ? sizes->split[i].bytes : sizes->least_bytes);

        if (sizes->count > 0)
            job_put_number(target, size, F_SIZE_WEIGHT, cause, sizes->split[i].percent);
        else if (sizes->most_bytes > sizes->least_bytes)
            job_put_number(target, size, F_SIZE_UP_TO, cause, sizes->most_bytes);
        if (use != SIZE_FOR_ALL)
            job_put_number(target, size, F_SIZE_USE, cause, use);
        if (align_bytes > 0 && sizes->align_bytes != align_bytes)
            job_put_number(target, size, F_SIZE_ALIGN, JOB_BA, sizes->align_bytes);
    }
}
