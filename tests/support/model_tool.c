/* The model disk and the model file system as a command, for scripts and for trying things by hand.
 */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "support/model_server.h"

static const char usage[] =
    "model-disk [OPTIONS] FOLDER\n"
    "  Serves FOLDER/disk, logging to a new FOLDER.log, until a signal. Prints 'ready' once "
    "mounted.\n"
    "  --size N[K|M|G|T]   64M unless given\n"
    "  --service-us N      the time that each request takes\n"
    "  --jitter-us N       up to this much more\n"
    "  --durable-us N      this much more for a flush, and for a write under O_DSYNC\n"
    "  --channels N        requests served at once; no limit unless given\n"
    "  --iops N[:ALLOWANCE[:BURST]]       a cap on reads and writes a second. What is not used\n"
    "      of it is saved, up to ALLOWANCE, and can be spent at up to BURST a second\n"
    "  --bandwidth N[:ALLOWANCE[:BURST]]  the same for bytes, as in 125M:1G:500M\n"
    "  --store             keep what is written\n"
    "  --cached            allow the page cache and mmap\n"
    "  --write-cache N     hold up to N writes in a volatile cache; implies --store\n"
    "  --lie flush|write-through          acknowledge these, and leave the data in that cache\n"
    "  --cut N[:SEED]      lose power at the Nth write: each cached one is kept, dropped or torn.\n"
    "      Open descriptors then fail, and new ones find what survived\n"
    "  --fault KIND:OP:NTH[:COUNT[:VALUE]][@FROM[-UNTIL]]\n"
    "      KIND is error, short, empty, stall, hang, lose, misplace, corrupt or slow.\n"
    "      OP is read, write, flush, trim or any. COUNT -1 is for ever.\n"
    "      VALUE is an error's number, a stall's milliseconds, a misplaced write's offset\n"
    "      or a slow request's microseconds. With FROM and UNTIL, only requests count that\n"
    "      arrive so many milliseconds after the first.\n"
    "model-disk --files [OPTIONS] FOLDER\n"
    "  Serves an empty file system in memory instead, of 16G unless given. OP may also be create,\n"
    "  open, close, copy, stat, touch, truncate, rename, delete, list, mkdir, rmdir, flushdir or\n"
    "  lookup, and KIND shrink or mixup.\n"
    "  --time OP:N         microseconds for one operation; a lookup takes none unless given\n"
    "  --inodes N          16M unless given\n"
    "  --cache-names       let the kernel keep entries and attributes\n"
    "  --workers-only      time and faults only for diskspd's workers, not for its preparation\n"
    "model-disk --print FOLDER.log\n"
    "  Prints each request: arrival_ns reply_ns op offset length thread fault opened_ns, and for "
    "a\n"
    "  file system: background open_flags error inode path. Behind a cache, unless both are 0:\n"
    "  was_cut_off kept_sectors.\n";

static const char *const fault_names[] = {
    [MODEL_HEALTHY] = "none", [MODEL_ERROR] = "error",       [MODEL_SHORT] = "short",
    [MODEL_EMPTY] = "empty",  [MODEL_STALL] = "stall",       [MODEL_HANG] = "hang",
    [MODEL_LOSE] = "lose",    [MODEL_MISPLACE] = "misplace", [MODEL_CORRUPT] = "corrupt",
    [MODEL_SLOW] = "slow",    [MODEL_SHRINK] = "shrink",     [MODEL_MIX_UP] = "mixup",
};

_Noreturn static void refuse(const char *text)
{
    fprintf(stderr, "model-disk: cannot use '%s'; see --help\n", text);
    exit(STATUS_BAD_INPUT);
}

static uint64_t number_from(const char *text)
{
    static const char suffixes[] = "KMGT";
    char *end = NULL;
    uint64_t number = strtoull(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;

    if (end == text || end[suffix != NULL])
        refuse(text);
    return suffix ? number << 10 * (suffix - suffixes + 1) : number;
}

static unsigned index_of(const char *name, const char *const *names, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (names[i] && strcmp(names[i], name) == 0)
            return i;
    refuse(name);
}

static unsigned ops_from(const char *name)
{
    return strcmp(name, "any") == 0 ? 0 : 1U << index_of(name, model_op_names, MODEL_OP_COUNT);
}

static struct model_time time_from(char *text)
{
    char *colon = strchr(text, ':');

    if (!colon)
        refuse(text);
    *colon = '\0';
    return (struct model_time){ ops_from(text), (unsigned)number_from(colon + 1) };
}

static struct model_cap cap_from(char *text)
{
    uint64_t numbers[3] = { 0 };

    for (size_t i = 0; i < COUNT_OF(numbers) && text; i++)
        numbers[i] = number_from(strsep(&text, ":"));
    if (text)
        refuse(text);
    return (struct model_cap){ numbers[0], numbers[1], numbers[2] };
}

static void take_cut(struct model_cache *cache, char *text)
{
    cache->cut_at_write = number_from(strsep(&text, ":"));
    cache->seed = text ? number_from(text) : 0;
}

static struct model_fault fault_from(char *text)
{
    const char *fields[] = { "", "any", "1", "1", "0" };
    char *until = text;

    text = strsep(&until, "@");
    const char *from = strsep(&until, "-");

    for (size_t i = 0; i < COUNT_OF(fields) && text; i++)
        fields[i] = strsep(&text, ":");
    uint64_t value = number_from(fields[4]);

    return (struct model_fault){ .kind = index_of(fields[0], fault_names, COUNT_OF(fault_names)),
                                 .ops = ops_from(fields[1]),
                                 .from_ms = from ? (unsigned)number_from(from) : 0,
                                 .until_ms = until ? (unsigned)number_from(until) : 0,
                                 .nth = number_from(fields[2]),
                                 .count = number_from(fields[3]),
                                 .error = (int)value,
                                 .stall_ms = (unsigned)value,
                                 .slow_us = (unsigned)value,
                                 .landing_offset = value };
}

static int print_log(const char *path)
{
    const struct log_file *log_file = log_file_open(path);

    if (!log_file) {
        perror(path);
        return STATUS_FAILED;
    }
    const struct model_request *end = log_file->requests + log_file->count;

    for (const struct model_request *at = log_file->requests; at < end; at++) {
        printf("%" PRIu64 " %" PRIu64 " %s %" PRIu64 " %" PRIu64 " %d %s %" PRIu64, at->arrival_ns,
               at->reply_ns, model_op_name(at->op), at->offset, at->length, at->thread,
               fault_names[at->fault], at->opened_ns);
        if (at->path[0])
            printf(" %d %#o %d %" PRIu32 " %s", at->background, (unsigned)at->open_flags, at->error,
                   at->inode, at->path);
        else if (at->was_cut_off || at->kept_sectors)
            printf(" %d %#" PRIx64, at->was_cut_off, at->kept_sectors);
        putchar('\n');
    }
    return STATUS_OK;
}

static void announce(void)
{
    puts("ready");
    fflush(stdout);
}

static int serve_folder(model_server *serve, const struct model *model, const char *folder)
{
    if (mkdir(folder, 0755) != 0 && errno != EEXIST) {
        perror(folder);
        return STATUS_FAILED;
    }
    char *log_path = text_format("%s.log", folder);
    bool served = serve(model, folder, log_path, announce);

    free(log_path);
    return served ? STATUS_OK : STATUS_FAILED;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        { "size", required_argument, NULL, 'z' },
        { "service-us", required_argument, NULL, 's' },
        { "jitter-us", required_argument, NULL, 'j' },
        { "durable-us", required_argument, NULL, 'u' },
        { "channels", required_argument, NULL, 'n' },
        { "iops", required_argument, NULL, 'I' },
        { "bandwidth", required_argument, NULL, 'B' },
        { "store", no_argument, NULL, 'd' },
        { "cached", no_argument, NULL, 'c' },
        { "write-cache", required_argument, NULL, 'W' },
        { "lie", required_argument, NULL, 'L' },
        { "cut", required_argument, NULL, 'C' },
        { "fault", required_argument, NULL, 'f' },
        { "files", no_argument, NULL, 'F' },
        { "time", required_argument, NULL, 't' },
        { "inodes", required_argument, NULL, 'i' },
        { "cache-names", no_argument, NULL, 'N' },
        { "workers-only", no_argument, NULL, 'w' },
        { "print", required_argument, NULL, 'p' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    struct model model = { 0 };
    model_server *serve = model_serve;
    size_t faults = 0, times = 0;

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'z')
            model.size_bytes = number_from(optarg);
        else if (option == 's')
            model.service_us = (unsigned)number_from(optarg);
        else if (option == 'j')
            model.jitter_us = (unsigned)number_from(optarg);
        else if (option == 'u')
            model.durable_us = (unsigned)number_from(optarg);
        else if (option == 'n')
            model.channels = (unsigned)number_from(optarg);
        else if (option == 'I')
            model.iops_cap = cap_from(optarg);
        else if (option == 'B')
            model.bytes_cap = cap_from(optarg);
        else if (option == 'd')
            model.stores_data = true;
        else if (option == 'c')
            model.cached = true;
        else if (option == 'W')
            model.cache.writes = (unsigned)number_from(optarg);
        else if (option == 'L' && strcmp(optarg, "flush") == 0)
            model.cache.ignores_flushes = true;
        else if (option == 'L' && strcmp(optarg, "write-through") == 0)
            model.cache.ignores_write_through = true;
        else if (option == 'C')
            take_cut(&model.cache, optarg);
        else if (option == 'f' && faults < MODEL_FAULTS)
            model.faults[faults++] = fault_from(optarg);
        else if (option == 'F')
            serve = model_fs_serve;
        else if (option == 't' && times < MODEL_TIMES)
            model.times[times++] = time_from(optarg);
        else if (option == 'i')
            model.inodes = number_from(optarg);
        else if (option == 'N')
            model.caches_names = true;
        else if (option == 'w')
            model.workers_only = true;
        else if (option == 'p')
            return print_log(optarg);
        else if (option == 'h')
            return fputs(usage, stdout) == EOF;
        else
            refuse(argv[optind - 1]);
    }
    if (optind != argc - 1) {
        fputs(usage, stderr);
        return STATUS_BAD_INPUT;
    }
    return serve_folder(serve, &model, argv[optind]);
}
