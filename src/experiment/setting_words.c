#include "experiment/setting_words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"

/* A setting without a row is called by the words of its element: "thread stride 4 KiB". */
static const struct words {
    const char *element;
    const char *noun;
    const char *phrase; /* # stands for the value; NULL: the noun and then the value */
    const char *unit;   /* follows a bare number */
    struct {
        const char *value, *phrase;
    } special[3];
} table[] = {
    { "RequestCount", .noun = "queue depth" },
    { "ThreadsPerFile", "threads", "# threads", .special = { { "1", "1 thread" } } },
    { "ThreadCount", "threads", "# threads",
      .special = { { "1", "1 thread" }, { "0", "no pool" } } },
    { "Users", "users", "# users", .special = { { "1", "1 user" } } },
    { "Load", "load", "# load", "%", { { "0", "no load" } } },
    { "Path", "path", .phrase = "#" },
    { "Variant", "variant", .phrase = "#" },
    { "BlockSize", "block size", .phrase = "# blocks" },
    { "WriteRatio", "writes", "# writes", "%", { { "0", "reads" }, { "100", "writes" } } },
    { "TrimRatio", "trims", "# trims", "%", { { "0", "no trims" }, { "100", "trims" } } },
    { "RandomRatio", "random", "# random", .unit = "%" },
    { "Random", "alignment", "random I/O aligned to #", .special = { { "0 B", "random I/O" } } },
    { "StrideSize", .noun = "stride" },
    { "FileSize", "file size", .phrase = "a file of #" },
    { "MaxFileSize", .noun = "highest offset" },
    { "BaseFileOffset", .noun = "lowest offset" },
    { "FlushEvery", "writes a flush", "a flush every # writes",
      .special = { { "0", "no flushes" }, { "1", "a flush after each write" } } },
    { "DisableOSCache", "uncached",
      .special = { { "on", "uncached I/O" }, { "off", "cached I/O" } } },
    { "DisableAllCache", "uncached write-through",
      .special = { { "on", "uncached write-through" }, { "off", "cached I/O" } } },
    { "DisableLocalCache", "client cache bypassed",
      .special = { { "on", "no client cache" }, { "off", "the client cache" } } },
    { "WriteThrough", "write-through",
      .special = { { "on", "write-through" }, { "off", "no write-through" } } },
    { "MemoryMappedIo", "mapped", .special = { { "on", "mapped I/O" }, { "off", "no mapping" } } },
    { "NoCopyOnWrite", "written in place",
      .special = { { "on", "no copy-on-write" }, { "off", "copy-on-write" } } },
    { "DisableAffinity", "unpinned",
      .special = { { "on", "unpinned threads" }, { "off", "pinned threads" } } },
    { "UseLargePages", .noun = "huge pages" },
    { "DropCache", .noun = "cache eviction" },
    { "SequentialScan", .noun = "sequential hint" },
    { "RandomAccess", .noun = "random hint" },
    { "ParallelAsyncIO", .noun = "parallel cursors" },
    { "InterlockedSequential", .noun = "shared cursor" },
    { "CompletionRoutines", .noun = "single submissions" },
    { "RandomWriteData", .noun = "fresh random data" },
    { "Backend", "back end", .phrase = "back end #" },
    { "SubmitBatch", "batch", .phrase = "batches of #" },
    { "IoRingBatchSize", "batch", .phrase = "batches of #" },
    { "Pattern", "data", .phrase = "# data" },
    { "CompressPercent", "compressible", "# compressible data", .unit = "%" },
    { "DedupePercent", "duplicates", "# duplicates", .unit = "%" },
    { "Prepare", "file", "a # file",
      .special = { { "allocated", "an allocated file" },
                   { "empty", "an empty file" },
                   { "none", "an unprepared file" } } },
    { "FlushAtEnd", .noun = "final flush" },
    { "FillCache", .noun = "cache preloading" },
    { "BurstSize", "burst", .phrase = "bursts of #" },
    { "ThinkTime", "pause", "pauses of #", " ms", { { "0", "no pauses" } } },
    { "Ms", "pause", "pauses of #", .unit = " ms" },
    { "Throughput", "throttle", .special = { { "0", "no throttle" } } },
    { "ReadIops", "read limit", .phrase = "at most # reads a second" },
    { "WriteIops", "write limit", .phrase = "at most # writes a second" },
    { "TrimIops", "trim limit", .phrase = "at most # trims a second" },
    { "ReadBytes", "read limit", .phrase = "at most # read a second" },
    { "WriteBytes", "write limit", .phrase = "at most # written a second" },
    { "TrimBytes", "trim limit", .phrase = "at most # trimmed a second" },
    { "Pause", "pause", "pauses of #", .unit = " s" },
    { "Every", "I/Os a pause", .phrase = "a pause every # I/Os" },
    { "StartDelay", "start delay", .unit = " s" },
    { "RampTime", "ramp time", .unit = " s" },
    { "RunTime", "run time", .unit = " s" },
    { "IOPriority", .noun = "I/O priority" },
    { "Arrival", "arrivals", .phrase = "# arrivals" },
    { "Per", "period", .unit = " s" },
    { "Duration", "duration", "runs of #", .unit = " s" },
    { "Warmup", "warm-up", .unit = " s" },
    { "Cooldown", "cool-down", .unit = " s" },
    { "SteadyState", "steady-state round", .unit = " s" },
    { "IoTimeout", "I/O timeout", .unit = " s" },
    { "IoBucketDuration", "series interval", .unit = " ms" },
    { "RandSeed", .noun = "seed" },
    { "Zipf", .noun = "Zipf exponent" },
    { "Passes", "passes", "# passes", .special = { { "1", "1 pass" } } },
    { "TotalBytes", "amount", .phrase = "# in all" },
    { "TotalIos", "I/Os", .phrase = "# I/Os in all" },
    { "Shuffle", .noun = "shuffling" },
    { "TargetSeed", .noun = "seed" },
    { "ReadRandomRatio", "random reads", "# random reads", .unit = "%" },
    { "WriteRandomRatio", "random writes", "# random writes", .unit = "%" },
    { "Existing", "files present", "# of the files present", .unit = "%" },
    { "PerDirectory", "files a directory", .phrase = "# files a directory" },
    { "Order", "order", .phrase = "# order" },
    { "In", "directory", .phrase = "files in #" },
    { "From", "source", .phrase = "files from #" },
};

static const struct words *words_of(const char *element)
{
    static const struct words none;

    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strcmp(element, table[i].element) == 0)
            return &table[i];
    return &none;
}

char *setting_noun(const char *element)
{
    const struct words *words = words_of(element);
    char *noun = text_copy(words->noun ? words->noun : "");

    for (const char *at = element; !words->noun && *at; at++) {
        bool starts_word =
            at > element && isupper((unsigned char)*at) && islower((unsigned char)at[-1]);

        text_append(&noun, "%s%c", starts_word ? " " : "", tolower((unsigned char)*at));
    }
    return noun;
}

/* A path or a name may happen to be "true". */
static const char *as_switch(const struct words *words, const char *value)
{
    if (words->phrase)
        return value;
    return strcmp(value, "true") == 0 ? "on" : strcmp(value, "false") == 0 ? "off" : value;
}

char *setting_value(const char *element, const char *value)
{
    const struct words *words = words_of(element);
    bool is_bare = *value && !value[strspn(value, "0123456789.,")];

    return text_format("%s%s", as_switch(words, value), is_bare && words->unit ? words->unit : "");
}

char *setting_phrase(const char *element, const char *value)
{
    const struct words *words = words_of(element);

    for (size_t i = 0; i < COUNT_OF(words->special) && words->special[i].value; i++)
        if (strcmp(as_switch(words, value), words->special[i].value) == 0)
            return text_copy(words->special[i].phrase);

    char *shown = setting_value(element, value);
    char *text;

    if (words->phrase) {
        int before = (int)strcspn(words->phrase, "#");

        text = text_format("%.*s%s%s", before, words->phrase, shown, words->phrase + before + 1);
    } else {
        text = setting_noun(element);
        text_append(&text, " %s", shown);
    }
    free(shown);
    return text;
}
