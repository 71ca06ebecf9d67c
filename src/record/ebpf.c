#include "record/ebpf.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"
#include "record/calls.h"
#include "record/family.h"
#include "record/probe_object.h"

/* After so many records the recorder looks up, even if the program keeps the ring full. */
enum { RECORDS_AT_A_TIME = 50000, PROGRAMS = 5 };

static struct {
    struct bpf_object *object;
    struct bpf_link *links[PROGRAMS];
    struct ring_buffer *ring;
    struct probe_state *state;
    struct sink *sink;
    struct error *err;
    bool failed, ring_has_more;
    unsigned records;
    void *begun; /* a tsearch tree of records that wait for their ends */
    uint64_t lost_events, untimed_events;
} probe;

/* Records */

static void put(const struct probe_record *record)
{
    struct decoded decoded;
    enum decoding decoding = calls_decode(record, &decoded);

    probe.lost_events += decoding == DECODED_TOO_LONG;
    if (decoding != DECODED || probe.failed)
        return;
    decoded.event.time_ns -= probe.state->began_ns;
    probe.failed = !sink_put(probe.sink, &decoded.event, probe.err);
}

static int compare_ids(const void *left, const void *right)
{
    const struct probe_record *a = left, *b = right;

    return (a->id > b->id) - (a->id < b->id);
}

static struct probe_record *take_begun(const struct probe_record *record)
{
    struct probe_record **found = tfind(record, &probe.begun, compare_ids);
    struct probe_record *begun = found ? *found : NULL;

    if (begun)
        tdelete(record, &probe.begun, compare_ids);
    return begun;
}

/* A request of libaio was issued, even if it was reaped without a call, or never. */
static void put_unfinished(void *item)
{
    struct probe_record *begun = item;

    if (begun && begun->call >= PROBE_FIRST_AIO) {
        begun->ended_ns = begun->began_ns;
        begun->result = (int64_t)begun->args[REQUEST_LENGTH - ARG1];
        probe.untimed_events++;
        put(begun);
    }
    free(begun);
}

static int take_record(void *context, void *data, size_t bytes)
{
    const struct probe_record *record = data;
    struct probe_record *begun = record->part == PROBE_WHOLE ? NULL : take_begun(record);

    (void)context;
    if (record->part == PROBE_WHOLE) {
        put(record);
    } else if (record->part == PROBE_BEGIN) {
        put_unfinished(begun);
        if (!tsearch(memory_copy(record, bytes, 1), &probe.begun, compare_ids))
            memory_exhausted();
    } else {
        if (begun && record->part == PROBE_END) {
            if (record->began_ns)
                begun->began_ns = record->began_ns;
            begun->ended_ns = record->ended_ns;
            begun->result = record->result;
            put(begun);
        }
        free(begun);
    }
    probe.ring_has_more = ++probe.records % RECORDS_AT_A_TIME == 0;
    return probe.failed || probe.ring_has_more ? -1 : 0;
}

static void update_totals(void)
{
    probe.sink->lost_events = probe.state->lost_events + probe.lost_events;
    probe.sink->caveats = (probe.state->saw_32_bit ? TRACE_UNSEEN_32_BIT : 0) |
                          (probe.state->saw_unseen_uring ? TRACE_UNSEEN_IO_URING : 0);
}

static bool keep_up(struct error *err)
{
    probe.err = err;
    probe.ring_has_more = false;
    ring_buffer__consume(probe.ring);
    update_totals();
    return !probe.failed && sink_save(probe.sink, err);
}

/* Loading */

static struct bpf_map *map_named(const char *name)
{
    return bpf_object__find_map_by_name(probe.object, name);
}

/* Before Linux 6.0, io_uring's requests and tracepoints were of another shape. */
static bool choose_uring_tracepoint(const struct btf *kernel)
{
    struct bpf_program *submission =
        bpf_object__find_program_by_name(probe.object, "on_uring_submission");

    if (btf__find_by_name(kernel, "io_cmd_data") > 0 &&
        (btf__find_by_name(kernel, "btf_trace_io_uring_submit_req") > 0 ||
         bpf_program__set_attach_target(submission, 0, "io_uring_submit_sqe") == 0))
        return true;
    bpf_program__set_autoload(submission, false);
    bpf_program__set_autoload(bpf_object__find_program_by_name(probe.object, "on_uring_completion"),
                              false);
    return false;
}

static void detach(void)
{
    for (size_t i = 0; i < PROGRAMS; i++) {
        bpf_link__destroy(probe.links[i]);
        probe.links[i] = NULL;
    }
}

static void unload(void)
{
    detach();
    ring_buffer__free(probe.ring);
    bpf_object__close(probe.object);
    memset(&probe, 0, sizeof probe);
}

/* A process that has it already keeps what it has. */
static bool give_role(pid_t pid, enum probe_role role)
{
    struct probe_task task = { .role = role };
    int fd = family_open(pid);
    bool given = fd >= 0 &&
                 bpf_map_update_elem(bpf_map__fd(map_named("tasks")), &fd, &task, BPF_NOEXIST) == 0;
    int errnum = errno;

    if (fd >= 0)
        close(fd);
    errno = errnum;
    return given || errnum == EEXIST;
}

static bool load(const struct watch *watch, struct error *err)
{
    struct btf *kernel = btf__load_vmlinux_btf();

    if (!kernel)
        return error_set(err, "the kernel does not describe its types in /sys/kernel/btf/vmlinux");
    probe.object = bpf_object__open_mem(probe_object, probe_object_bytes, NULL);

    bool sees_uring = probe.object && choose_uring_tracepoint(kernel);

    btf__free(kernel);
    if (!probe.object ||
        bpf_map__set_max_entries(map_named("ring"), (uint32_t)watch->buffer_bytes) != 0 ||
        bpf_object__load(probe.object) != 0) {
        if (errno == EPERM && geteuid() != 0)
            return error_set(err, "it takes root, or CAP_BPF and CAP_PERFMON");
        return error_system(err, errno,
                            "the kernel does not take the probe, which needs Linux 5.17");
    }
    probe.state = mmap(NULL, sizeof *probe.state, PROT_READ | PROT_WRITE, MAP_SHARED,
                       bpf_map__fd(map_named(".bss")), 0);
    probe.ring = ring_buffer__new(bpf_map__fd(map_named("ring")), take_record, NULL, NULL);
    if (probe.state == MAP_FAILED || !probe.ring)
        return error_system(err, errno, "cannot map the probe's memory");
    calls_fill_rules(probe.state->rules, sees_uring);

    struct bpf_program *program;
    struct bpf_link **link = probe.links;

    bpf_object__for_each_program(program, probe.object)
    {
        if (bpf_program__autoload(program) && !(*link++ = bpf_program__attach(program)))
            return error_system(err, errno, "the kernel does not let the probe attach");
    }
    return true;
}

/* At the recorder's next call, the probe notes its root, its PID namespace and the time. */
static bool introduce_recorder(struct error *err)
{
    if (!give_role(getpid(), PROBE_RECORDER))
        return error_system(err, errno, "the probe cannot mark a process");
    return probe.state->began_ns || error_set(err, "the probe sees no system calls");
}

static bool prepare(const struct watch *watch, struct error *err)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
    return error_set(err, "the probe knows only x86-64 and arm64");
#endif
    if (!getenv("LIBBPF_LOG_LEVEL"))
        libbpf_set_print(NULL);
    if (load(watch, err) && introduce_recorder(err))
        return true;
    unload();
    return false;
}

/* Following */

static bool start(const struct watch *watch, struct error *err)
{
    pid_t *pids = NULL;
    size_t count = 0, marked = 0;

    probe.sink = watch->sink;
    probe.sink->began_ns = clock_now_ns();

    bool ok = sink_open(probe.sink, err);

    for (size_t i = 0; i < watch->pid_count; i++)
        *ARRAY_APPEND(pids, count) = watch->pids[i];

    /* Parents first: the probe marks the children that they have from then on. */
    do {
        for (; ok && marked < count; marked++)
            if (!give_role(pids[marked], PROBE_FOLLOWED) && errno != ESRCH && errno != ENOENT)
                ok = error_system(err, errno, "cannot follow process %d", pids[marked]);
    } while (ok && watch->has_descendants && family_add_children(&pids, &count));
    free(pids);
    return ok;
}

static uint64_t count_flights(void)
{
    int fd = bpf_map__fd(map_named("flights"));
    uint64_t id, count = 0;

    while (bpf_map_get_next_key(fd, count ? &id : NULL, &id) == 0)
        count++;
    return count;
}

static bool stop(bool ok, bool have_ended, struct error *err)
{
    /* The programs come off one by one, and the last would miss the others. */
    probe.state->stopped = true;
    detach();
    probe.failed = !ok;
    do
        ok = ok && keep_up(err);
    while (ok && probe.ring_has_more);
    tdestroy(probe.begun, put_unfinished);
    if (have_ended)
        probe.lost_events += count_flights();
    update_totals();
    if (ok && probe.untimed_events)
        notice_warning("the end of %s of libaio's requests was not seen, so they have no duration",
                       units_count(probe.untimed_events).text);
    ok = sink_close(probe.sink, ok && !probe.failed, err);
    unload();
    return ok;
}

const struct method method_ebpf = { prepare, start, keep_up, stop };
