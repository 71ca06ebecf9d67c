#include "record/request.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"
#include "profile/value.h"
#include "record/paths.h"

void record_print_help(FILE *out)
{
    fputs("Usage: diskspd-record --out FILE [OPTIONS] -- COMMAND [ARGUMENT]...\n"
          "       diskspd-record --out FILE [OPTIONS] --pid PID[,PID]...\n"
          "\n"
          "Records what a program and its children do to files, never the data.\n"
          "`diskspd --fit FILE` turns the trace into a profile.\n"
          "\n"
          "  --out FILE      the trace; it replaces only another trace or an empty file\n"
          "  --pid PID       follow running processes, until they end or until Ctrl-C\n"
          "  --under DIR     keep only the files there; may be repeated\n"
          "  --seconds N     stop recording after N seconds; a command runs on to its end\n"
          "  --with METHOD   ebpf or strace [ebpf if there are the rights for it]\n"
          "  --buffer SIZE   for eBPF's events on their way to the trace [32M]\n"
          "  --help          print this text\n"
          "  --version       print the version\n"
          "\n"
          "The exit status is the command's. If the recorder itself fails, it says so.\n",
          out);
}

static bool add_pids(struct record_request *request, const char *list, struct error *err)
{
    /* pidof puts blanks between them, and pgrep newlines. */
    static const char separators[] = ", \n";
    const char *at = list;

    do {
        char *end;
        long pid = strtol(at, &end, 10);

        if (pid < 1 || pid > INT_MAX || !strchr(separators, *end))
            return error_input(err, "--pid takes the numbers of processes, not '%s'", list);
        *ARRAY_APPEND(request->pids, request->pid_count) = (pid_t)pid;
        at = end + strspn(end, separators);
    } while (*at);
    return true;
}

static bool add_directory(struct record_request *request, const char *name, struct error *err)
{
    char path[TRACE_PATH_BYTES] = "/";

    if (!*name)
        return error_input(err, "--under takes a directory, and was given an empty name");
    if (*name != '/' && !getcwd(path, sizeof path))
        return error_system(err, errno, "cannot tell where %s is", name);
    if (!paths_resolve(path, name, true, (struct paths_view){ 0 }))
        return error_input(err, "--under: the path is too long");
    *ARRAY_APPEND(request->under, request->under_count) = text_copy(path);
    return true;
}

static bool set_duration(struct record_request *request, const char *text, struct error *err)
{
    char *end;
    double seconds = strtod(text, &end);

    if (*end || !(seconds >= 0.001 && seconds <= 1e9))
        return error_input(err, "--seconds takes a number from 0.001 to 1000000000, not '%s'",
                           text);
    request->duration_ns = (uint64_t)(seconds * (double)NS_PER_S);
    return true;
}

static bool set_buffer(struct record_request *request, const char *text, struct error *err)
{
    uint64_t bytes;

    if (!value_parse_size(text, 0, &bytes) || bytes < 64 * KIB || bytes > GIB ||
        (bytes & (bytes - 1)))
        return error_input(err, "--buffer takes a power of two from 64K to 1G, not '%s'", text);
    request->buffer_bytes = bytes;
    return true;
}

static bool set_method(struct record_request *request, const char *name, struct error *err)
{
    request->may_use_ebpf = strcasecmp(name, "ebpf") == 0;
    request->may_use_strace = strcasecmp(name, "strace") == 0;
    return request->may_use_ebpf || request->may_use_strace ||
           error_input(err, "--with takes ebpf or strace, not '%s'", name);
}

static bool take_option(struct record_request *request, int option, const char *word,
                        struct error *err)
{
    switch (option) {
    case 'o':
        request->out = optarg;
        return true;
    case 'p':
        return add_pids(request, optarg, err);
    case 'u':
        return add_directory(request, optarg, err);
    case 's':
        return set_duration(request, optarg, err);
    case 'w':
        return set_method(request, optarg, err);
    case 'b':
        return set_buffer(request, optarg, err);
    case 'h':
        return request->help = true;
    case 'v':
        return request->version = true;
    case ':':
        return error_input(err, "%s needs a value", word);
    default:
        return error_input(err, "unknown option '%s'; see diskspd-record --help", word);
    }
}

bool record_request_parse(struct record_request *request, int count, char *words[],
                          struct error *err)
{
    static const struct option options[] = {
        { "out", required_argument, NULL, 'o' },
        { "pid", required_argument, NULL, 'p' },
        { "under", required_argument, NULL, 'u' },
        { "seconds", required_argument, NULL, 's' },
        { "with", required_argument, NULL, 'w' },
        { "buffer", required_argument, NULL, 'b' },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'v' },
        { 0 },
    };

    *request = (struct record_request){ .may_use_ebpf = true, .may_use_strace = true };
    for (int at = optind, option; (option = getopt_long(count, words, "+:h", options, NULL)) != -1;
         at = optind)
        if (!take_option(request, option, words[at], err))
            return false;
    if (request->help || request->version)
        return true;
    request->command = optind < count ? words + optind : NULL;
    if (!request->out || !*request->out || strcmp(request->out, "--") == 0)
        return error_input(err, "name the trace with --out FILE; see diskspd-record --help");
    if (!request->command == !request->pid_count)
        return error_input(err, "give either a command after --, or --pid");
    if (request->buffer_bytes && !request->may_use_ebpf)
        notice_warning("--buffer has no effect with strace");
    if (!request->buffer_bytes)
        request->buffer_bytes = 32 * MIB;
    return true;
}
