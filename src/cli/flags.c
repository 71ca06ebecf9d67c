#include "cli/flags.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/flags_reader.h"
#include "profile/suggest.h"
#include "profile/value.h"

struct profile_edit *flags_add_edit(struct options *options, enum edit_kind kind, const char *key,
                                    const char *value, const char *origin)
{
    struct profile_edit *edit = ARRAY_APPEND(options->request.edits, options->request.edit_count);

    edit->kind = kind;
    edit->key = text_copy(key);
    edit->value = text_copy(value);
    edit->origin = text_copy(origin);
    return edit;
}

bool flag_set(struct flag_reader *reader, const struct flag_use *use, const char *key,
              const char *value)
{
    flags_add_edit(reader->options, EDIT_SET, key, value, use->text);
    return true;
}

bool flag_set_number(struct flag_reader *reader, const struct flag_use *use, const char *key,
                     uint64_t value)
{
    return flag_set(reader, use, key, value_format(F_FILE_SIZE, value).text);
}

bool flag_claim(struct flag_reader *reader, const struct flag_use *use, enum claim claim)
{
    static const char *const subjects[CLAIM_COUNT] = {
        [CLAIM_PROFILE] = "the profile",
        [CLAIM_BASE] = "the base offset",
        [CLAIM_END] = "the end of the range",
        [CLAIM_RANDOM] = "the random alignment",
        [CLAIM_RATIO] = "the share of random I/O",
        [CLAIM_STRIDE] = "the stride",
        [CLAIM_CACHE] = "the cache mode",
        [CLAIM_WRITE_THROUGH] = "write-through",
        [CLAIM_MAPPING] = "mapped I/O",
        [CLAIM_BYPASS] = "BypassIO",
        [CLAIM_EFFICIENCY] = "the order of performance and efficiency cores",
    };

    if (reader->claims[claim])
        return flag_error(reader, use, "%s can be set only once, and %s has set it",
                          subjects[claim], reader->claims[claim]->text);
    reader->claims[claim] = use;
    return true;
}

static bool read_constant(struct flag_reader *reader, const struct flag_use *use)
{
    return flag_set(reader, use, use->flag->key, use->flag->bare);
}

static bool read_block(struct flag_reader *reader, const struct flag_use *use)
{
    uint64_t bytes;

    if (!flag_size(reader, use, use->value, strlen(use->value), &bytes))
        return false;
    if (bytes >= UINT32_MAX)
        return flag_error(reader, use, "BlockSize must be below %" PRIu32 " bytes", UINT32_MAX);
    reader->block_bytes = bytes;
    return flag_set_number(reader, use, use->flag->key, bytes);
}

static bool read_base(struct flag_reader *reader, const struct flag_use *use)
{
    const char *colon = strchrnul(use->value, ':');
    uint64_t base, length;

    if (!flag_claim(reader, use, CLAIM_BASE) ||
        !flag_size(reader, use, use->value, (size_t)(colon - use->value), &base))
        return false;
    flag_set_number(reader, use, use->flag->key, base);
    if (!*colon)
        return true;
    if (!flag_claim(reader, use, CLAIM_END) ||
        !flag_size(reader, use, colon + 1, strlen(colon + 1), &length))
        return false;
    if (length > UINT64_MAX - base)
        return flag_error(reader, use, "the base and the length add up to 2^64 or more");
    return flag_set_number(reader, use, "MaxFileSize", base + length);
}

static bool read_end_or_hints(struct flag_reader *reader, const struct flag_use *use)
{
    if (!isdigit((unsigned char)*use->value))
        return flag_read_hints(reader, use);
    return flag_claim(reader, use, CLAIM_END) && flag_read_size(reader, use);
}

static bool read_random(struct flag_reader *reader, const struct flag_use *use)
{
    reader->random = use;
    return flag_claim(reader, use, CLAIM_RANDOM) &&
           (*use->value ? flag_read_size(reader, use) : flag_set(reader, use, "Random", "0"));
}

static bool read_random_ratio(struct flag_reader *reader, const struct flag_use *use)
{
    struct flag_number percent;

    reader->random = use;
    if (!flag_claim(reader, use, CLAIM_RATIO) || !flag_scan_unsigned(reader, use, &percent))
        return false;
    if (percent.value > 100)
        return flag_error(reader, use, "the share of random I/O must be from 1 to 100");
    if (percent.value < 100)
        return flag_set_number(reader, use, use->flag->key, (uint64_t)percent.value);
    reader->claims[CLAIM_RATIO] = NULL; /* this is plain random I/O, which sets no ratio */
    return reader->claims[CLAIM_RANDOM] || flag_set(reader, use, "Random", "0");
}

static bool read_stride(struct flag_reader *reader, const struct flag_use *use)
{
    uint64_t bytes = 0;

    reader->sequential = use;
    if (!flag_claim(reader, use, CLAIM_STRIDE) ||
        (*use->value && !flag_size(reader, use, use->value, strlen(use->value), &bytes)))
        return false;
    if (*use->value && bytes == 0)
        reader->claims[CLAIM_STRIDE] = NULL;
    if (use->flag->name[1] == 'i')
        flag_set(reader, use, "InterlockedSequential", "true");
    return flag_set_number(reader, use, use->flag->key, bytes);
}

static bool read_write_buffer(struct flag_reader *reader, const struct flag_use *use)
{
    const char *comma = strchrnul(use->value, ',');
    uint64_t bytes;

    if (!*use->value)
        return reader->has_source || flag_set(reader, use, use->flag->key, "zero");
    if (!flag_size(reader, use, use->value, (size_t)(comma - use->value), &bytes))
        return false;
    if (*comma && !comma[1])
        return flag_error(reader, use, "a file's name must follow the comma");
    reader->has_source = true;
    flag_set(reader, use, use->flag->key, "random");
    flag_set_number(reader, use, "WriteBufferContent.RandomDataSource.SizeInBytes", bytes);
    return flag_set(reader, use, "WriteBufferContent.RandomDataSource.FilePath",
                    *comma ? comma + 1 : "");
}

static bool read_ring(struct flag_reader *reader, const struct flag_use *use)
{
    return flag_read_int(reader, use) &&
           flag_set(reader, use, "IoRing.UseRegBuffer", use->flag->name[1] ? "true" : "false");
}

static bool read_profile(struct flag_reader *reader, const struct flag_use *use)
{
    if (!flag_claim(reader, use, CLAIM_PROFILE))
        return false;
    reader->options->request.path = text_copy(use->value);
    return true;
}

const char *flags_find_format(const char *name)
{
    const char *const *format = profile_formats;

    while (*format && strcmp(*format, name) != 0)
        format++;
    return *format;
}

static bool refuse_format(struct flag_reader *reader, const struct flag_use *use)
{
    struct suggestion nearest = { .typed = use->value };
    char *formats = value_list_choices(profile_formats);

    suggestion_offer_all(&nearest, profile_formats);
    (void)flag_error(reader, use, "the format must be %s; -Rp and -Rs take text or xml%s", formats,
                     suggestion_text(&nearest).text);
    free(formats);
    return false;
}

static bool read_format(struct flag_reader *reader, const struct flag_use *use)
{
    const char *name = use->value;

    if (!flags_find_format(name) && (*name == 'p' || *name == 's')) {
        reader->options->action = *name++ == 'p' ? ACTION_PRINT_PROFILE : ACTION_PRINT_SYSTEM;
        if (!*name)
            return true;
        if (strcmp(name, "text") != 0 && strcmp(name, "xml") != 0)
            return refuse_format(reader, use);
    }
    reader->options->format = flags_find_format(name);
    return reader->options->format ? flag_set(reader, use, use->flag->key, name)
                                   : refuse_format(reader, use);
}

static bool read_event(struct flag_reader *reader, const struct flag_use *use)
{
    struct event_options *events = &reader->options->events;
    char letter = use->flag->name[1];
    char **name = letter == 's'   ? &events->started
                  : letter == 'f' ? &events->finished
                  : letter == 'r' ? &events->wait_for
                  : letter == 'p' ? &events->stop
                                  : &events->set;

    free(*name);
    *name = text_copy(use->value);
    return true;
}

#define SETS(name, key, value)                                                                     \
    {                                                                                              \
        name, VALUE_NONE, read_constant, key, value, 0, false                                      \
    }
#define SWITCH(name, key) SETS(name, key, "true")
#define NEEDS(name, read, key, least)                                                              \
    {                                                                                              \
        name, VALUE_REQUIRED, read, key, "", least, false                                          \
    }
#define MAY_TAKE(name, read, key, bare, least)                                                     \
    {                                                                                              \
        name, VALUE_OPTIONAL, read, key, bare, least, false                                        \
    }

const struct flag flags[] = {
    { "X", VALUE_REQUIRED, read_profile, .with_profile = true },
    { "R", VALUE_REQUIRED, read_format, "ResultFormat", .with_profile = true },
    { "d", VALUE_OPTIONAL, flag_read_time, "Duration", "0", .with_profile = true },
    { "W", VALUE_OPTIONAL, flag_read_time, "Warmup", "0", .with_profile = true },
    { "C", VALUE_OPTIONAL, flag_read_time, "Cooldown", "0", .with_profile = true },
    { "z", VALUE_OPTIONAL, flag_read_seed, "RandSeed", .with_profile = true },
    { "v", VALUE_NONE, read_constant, "Verbose", "true", .with_profile = true },
    { "vs", VALUE_NONE, read_constant, "VerboseStats", "true", .with_profile = true },
    { ":", VALUE_OPTIONAL, flag_read_int, "ExperimentFlags", "0", .with_profile = true },

    MAY_TAKE("a", flag_read_affinity, "Affinity", "", 0),
    NEEDS("b", read_block, "BlockSize", 1),
    SETS("bsn", "BufferSeparation", "SystemDefault"),
    SETS("bsp", "BufferSeparation", "PDECacheLine"),
    NEEDS("B", read_base, "BaseFileOffset", 0),
    NEEDS("c", flag_read_size, "FileSize", 0),
    MAY_TAKE("D", flag_read_series, "IoBucketDuration", "0", 0),
    SWITCH("ePROCESS", "ETW.Process"),
    SWITCH("eTHREAD", "ETW.Thread"),
    SWITCH("eIMAGE_LOAD", "ETW.ImageLoad"),
    SWITCH("eDISK_IO", "ETW.DiskIO"),
    SWITCH("eMEMORY_PAGE_FAULTS", "ETW.MemoryPageFaults"),
    SWITCH("eMEMORY_HARD_FAULTS", "ETW.MemoryHardFaults"),
    SWITCH("eNETWORK", "ETW.Network"),
    SWITCH("eREGISTRY", "ETW.Registry"),
    SWITCH("ep", "ETW.UsePagedMemory"),
    SWITCH("eq", "ETW.UsePerfTimer"),
    SWITCH("es", "ETW.UseSystemTimer"),
    SWITCH("ec", "ETW.UseCyclesCounter"),
    NEEDS("f", read_end_or_hints, "MaxFileSize", 0),
    NEEDS("F", flag_read_int, "ThreadCount", 1),
    NEEDS("g", flag_read_throughput, "Throughput", 1),
    { "h", VALUE_NONE, flag_read_cache, .bare = "h" },
    NEEDS("i", flag_read_int, "BurstSize", 1),
    NEEDS("I", flag_read_int, "IOPriority", 1),
    NEEDS("j", flag_read_time, "ThinkTime", 1),
    SWITCH("l", "UseLargePages"),
    SWITCH("L", "MeasureLatency"),
    SWITCH("n", "DisableAffinity"),
    SETS("Nv", "FlushType", "ViewOfFile"),
    SETS("NV", "FlushType", "ViewOfFile"),
    SETS("Nn", "FlushType", "NonVolatileMemory"),
    SETS("NN", "FlushType", "NonVolatileMemory"),
    SETS("Ni", "FlushType", "NonVolatileMemoryNoDrain"),
    SETS("NI", "FlushType", "NonVolatileMemoryNoDrain"),
    NEEDS("o", flag_read_int, "RequestCount", 1),
    NEEDS("oc", flag_read_int, "CompletionDepth", 1),
    NEEDS("O", flag_read_int, "span.RequestCount", 1),
    SWITCH("p", "ParallelAsyncIO"),
    MAY_TAKE("P", flag_read_progress, "Progress", "0", 0),
    MAY_TAKE("r", read_random, "Random", "", 1),
    NEEDS("rs", read_random_ratio, "RandomRatio", 1),
    NEEDS("rd", flag_read_distribution, "Distribution", 1),
    NEEDS("rdpct", flag_read_distribution, "Distribution.Percent.Range", 1),
    NEEDS("rdabs", flag_read_distribution, "Distribution.Absolute.Range", 1),
    MAY_TAKE("s", read_stride, "StrideSize", "", 0),
    MAY_TAKE("si", read_stride, "StrideSize", "", 0),
    { "S", VALUE_JOINED, flag_read_cache, .bare = "u" },
    NEEDS("t", flag_read_int, "ThreadsPerFile", 1),
    NEEDS("T", flag_read_size, "ThreadStride", 1),
    MAY_TAKE("u", read_ring, "IoRing.IoRingBatchSize", "25", 1),
    MAY_TAKE("ub", read_ring, "IoRing.IoRingBatchSize", "25", 1),
    NEEDS("w", flag_read_int, "WriteRatio", 0),
    SWITCH("x", "CompletionRoutines"),
    NEEDS("ye", read_event, NULL, 0),
    NEEDS("yf", read_event, NULL, 0),
    NEEDS("yp", read_event, NULL, 0),
    NEEDS("yr", read_event, NULL, 0),
    NEEDS("ys", read_event, NULL, 0),
    MAY_TAKE("Z", read_write_buffer, "WriteBufferContent.Pattern", "", 1),
    SWITCH("Zr", "RandomWriteData"),
    { 0 },
};

const struct flag *flag_find(const char *text)
{
    const struct flag *best = NULL;

    for (const struct flag *flag = flags; flag->name; flag++)
        if (strncmp(text, flag->name, strlen(flag->name)) == 0 &&
            (!best || strlen(flag->name) > strlen(best->name)))
            best = flag;
    return best;
}

static void read_use(struct flag_reader *reader, const struct flag_use *use)
{
    const struct flag *flag = use->flag;

    if (flag->takes == VALUE_NONE && *use->value)
        (void)flag_error(reader, use, "-%s takes no value, but \"%s\" follows it", flag->name,
                         use->value);
    else if (flag->takes == VALUE_REQUIRED && !*use->value)
        (void)flag_error(reader, use, "this flag needs a value; diskspd --help shows which");
    else
        flag->read(reader, use);
}

static void refuse_beside_profile(struct flag_reader *reader, const struct flag_use *use)
{
    const struct flag *flag = use->flag;

    (void)flag_error(
        reader, use, "only -d -W -C -z -R -v -vs -: and the long options may accompany -X%s%s%s",
        flag->key ? "; use --set " : "", flag->key ? flag->key : "", flag->key ? "=VALUE" : "");
}

bool flags_read(const struct flag_use *uses, size_t count, struct options *options,
                struct diagnostics *list)
{
    struct flag_reader reader = { options, list, .block_bytes = fields[F_BLOCK_SIZE].fallback };
    size_t errors_before = list->error_count;

    /* Any other size may be given in blocks. */
    for (size_t i = 0; i < count; i++)
        if (uses[i].flag->read == read_block)
            read_use(&reader, &uses[i]);
    for (size_t i = 0; i < count; i++)
        if (uses[i].flag->read != read_block)
            read_use(&reader, &uses[i]);
    flag_finish_affinity(&reader);

    if (reader.random && reader.sequential)
        (void)flag_error(&reader, reader.sequential,
                         "sequential I/O cannot be combined with random I/O (%s)",
                         reader.random->text);
    for (size_t i = 0; reader.claims[CLAIM_PROFILE] && i < count; i++)
        if (!uses[i].flag->with_profile)
            refuse_beside_profile(&reader, &uses[i]);
    return list->error_count == errors_before;
}
