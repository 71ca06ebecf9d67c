#include "analysis/check_storage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/check_cache.h"
#include "analysis/scenarios.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"

#define UNWRITTEN_SHARE 0.01

/* Flash needs some 50 µs to read a page, before any hypervisor adds to that. */
#define MEDIA_FLOOR_NS (50 * NS_PER_US)
#define SMALL_RANGE_BYTES (64 * GIB)
#define SHALLOW_DEPTH 2.0
enum { HOST_CACHE_MIN_READS = 100 };

#define FOREIGN_SHARE 0.2
#define FOREIGN_BYTES_PER_S ((double)MIB)

static struct finding check_unwritten_sets(const struct files_spec *files)
{
    for (const struct set_spec *set = files->sets; set < files->sets + files->set_count; set++)
        if (set->uses & SET_READ && (set->from_path || set->uses & SET_TRUNCATED))
            return finding_of(CHECK_NOT_CHECKED,
                              "It is not known whether the files of the set %s have holes, where "
                              "reads return zeros without touching storage.",
                              set->name);
    return finding_of(CHECK_OK, "The files that were read had been written in full.");
}

struct finding check_unwritten(const struct checked_target *target)
{
    double share = target->seen->unwritten_share;

    if (outcome_completed(target->seen, OPS_READING).count == 0)
        return DOES_NOT_APPLY;
    if (target_has_scenarios(target->spec) && share < UNWRITTEN_SHARE)
        return check_unwritten_sets(&target->spec->files);
    if (target->spec->block.trim_percent > 0 && share < UNWRITTEN_SHARE)
        return finding_of(CHECK_SUSPECT,
                          "The run's own trims leave holes, where reads return zeros without "
                          "touching the medium.%s",
                          target_replays(target->spec) ? ""
                                                       : " Leave out TrimRatio to measure reads.");
    if (share < 0)
        return finding_of(CHECK_NOT_CHECKED,
                          "The target does not show which of its blocks hold data. If it is thinly "
                          "provisioned or trimmed, write it in full before reading.");
    if (share == 0)
        return finding_of(CHECK_OK, "The whole range holds written data.");
    if (share < UNWRITTEN_SHARE)
        return finding_of(CHECK_OK, "Less than 1%% of the range is unwritten.");
    if (target_leaves_file_unwritten(target->spec))
        return finding_of(
            CHECK_SUSPECT,
            "%s of the range is unwritten, as Prepare asked: reads there return zeros "
            "without touching storage. Use Prepare written to measure the device.",
            share_text(share).text);
    return finding_of(
        CHECK_INVALID,
        "%s of the range is holes or unwritten extents: reads there return zeros "
        "without touching storage. Write the file in full, or let -c (FileSize) create one.",
        share_text(share).text);
}

/* The median if latency was measured; otherwise the mean, if need be by Little's law. */
static double typical_read_ns(const struct checked_target *target)
{
    struct op_stats sum = io_stats_sum(&target->seen->stats, OPS_WITH(OPS_READING));
    const struct latencies *reads = &sum.by[TIMING_SERVICE];
    double typical_ns = reads->histogram
                            ? (double)latencies_percentile_ns(reads, PERCENTILE_WHOLE / 2)
                            : tally_mean_ns(&reads->tally);
    bool timed = reads->histogram || reads->tally.sum_ns > 0;

    op_stats_free(&sum);
    return timed ? typical_ns
                 : target->seen->depth * (double)target->run->outcome->window_ns /
                       (double)outcome_completed(target->seen, OPS_TRANSFER).count;
}

struct finding check_host_cache(const struct checked_target *target)
{
    struct units_text range = units_size(target->seen->range_bytes);

    if (!target->volume)
        return finding_without_evidence();
    if (!target->run->evidence->virtual_machine ||
        (target->elsewhere & OPS_READING && files_use(&target->spec->files, SET_READ)))
        return DOES_NOT_APPLY;
    if (target->seen->range_bytes > SMALL_RANGE_BYTES)
        return finding_of(CHECK_OK, "The range of %s is large for a host's cache.", range.text);
    /* Reading ahead makes most of a cached file's reads quick, wherever its data comes from. */
    if (completed_here(target, OPS_READING).count < HOST_CACHE_MIN_READS ||
        (target_has_scenarios(target->spec) && !target_is_direct(target->spec)) ||
        !reads_reached_storage(target))
        return finding_of(CHECK_NOT_CHECKED,
                          "This is a virtual machine, but too few reads are known to have left it "
                          "to show whether its host caches the disk. A read test with -Su -o1 "
                          "(DisableOSCache, RequestCount 1) shows that.");

    double read_ns = typical_read_ns(target);
    if (read_ns > 0 && read_ns < MEDIA_FLOOR_NS && !target_is_direct(target->spec))
        return finding_of(CHECK_SUSPECT,
                          "Reads from %s of a virtual disk took %s, too little for flash or disk: "
                          "this machine had read ahead, or the host answered from memory. Add -Su "
                          "(DisableOSCache) to tell which.",
                          range.text, units_time(read_ns).text);
    if (read_ns > 0 && read_ns < MEDIA_FLOOR_NS)
        return finding_of(CHECK_SUSPECT,
                          "Reads from %s of a virtual disk took %s, too little for flash or disk: "
                          "the host probably answered from memory. Use a range larger than the "
                          "host's memory, or turn its cache off.",
                          range.text, units_time(read_ns).text);
    if (read_ns == 0 || target->seen->depth > SHALLOW_DEPTH)
        return finding_of(
            CHECK_NOT_CHECKED,
            "Queueing hides whether this virtual machine's host answered from its "
            "memory. Run once with -o1 -t1 (RequestCount 1, ThreadsPerFile 1) to see.");
    return finding_of(CHECK_OK, "Reads took %s, which storage media can do.",
                      units_time(read_ns).text);
}

/* The most bytes that this process can have asked of a volume's devices: those of every target
 * on them, and what the kernel did for it besides, such as reading ahead. */
static double own_bytes(const struct checked_target *target, enum direction direction)
{
    const struct checked_run *run = target->run;
    const struct index_list *bottom = &target->volume->bottom;
    const struct traffic *process = &run->evidence->process;
    uint64_t charged = direction == DIRECTION_READ ? process->read_bytes : process->write_bytes;
    double stretch = fmax(1, (double)run->evidence->window_ns / (double)run->outcome->window_ns);
    double bytes = 0;

    for (size_t i = 0; i < bottom->count; i++)
        bytes = fmax(bytes, run->device_bytes[bottom->items[i] * DIRECTION_COUNT + direction]);

    double besides =
        charged == NOT_COUNTED ? 0 : (double)charged - run->of_all_targets.bytes[direction];
    return fmax(bytes * stretch, bytes + besides) + target->on_volume.in_flight_bytes;
}

/* The traffic in which this test's I/O is looked for. */
struct shared_traffic {
    double bytes[DIRECTION_COUNT];
    size_t device_count;
    const char *name; /* of the first device */
    bool *visited;    /* for each of storage.devices */
};

static void add_traffic(struct shared_traffic *traffic, const struct device_evidence *device,
                        double sign)
{
    traffic->bytes[DIRECTION_READ] += sign * (double)device->total.read_bytes;
    traffic->bytes[DIRECTION_WRITE] += sign * (double)device->total.write_bytes;
}

/* Adds up the lowest devices, but an md array in place of its members: parity, mirrors and a
 * missing member multiply each request by a factor that is not known. Beneath an array, only what
 * the disks moved outside its partitions counts. */
static void gather_traffic(const struct evidence *evidence, const struct index_list *list,
                           bool in_array, struct shared_traffic *traffic)
{
    for (size_t i = 0; i < list->count; i++) {
        size_t index = list->items[i];
        const struct device *device = &evidence->storage.devices[index];
        const struct device_evidence *seen = &evidence->devices[index];
        bool is_array = device->kind == DEVICE_RAID && seen->counted &&
                        seen->total.read_bytes + seen->total.write_bytes > 0;

        if (traffic->visited[index])
            continue;
        traffic->visited[index] = true;
        if (!in_array && (is_array || device->below.count == 0)) {
            add_traffic(traffic, seen, 1);
            traffic->name = traffic->device_count++ ? traffic->name : device->name;
        } else if (in_array && device->kind == DEVICE_PARTITION && device->below.count > 0) {
            size_t disk = device->below.items[0];

            add_traffic(traffic, seen, -1);
            add_traffic(traffic, &evidence->devices[disk], !traffic->visited[disk]);
        }
        gather_traffic(evidence, &device->below, in_array || is_array, traffic);
    }
}

/* What the devices can have written for the metadata and journals of this test's scenarios. */
static double most_upkeep_bytes(const struct checked_target *target)
{
    const struct index_list *bottom = &target->volume->bottom;
    double bytes = 0;

    for (size_t i = 0; i < bottom->count; i++)
        bytes = fmax(bytes, target->run->upkeep_bytes[bottom->items[i]]);
    return bytes;
}

static double foreign_bytes(const struct checked_target *target,
                            const struct shared_traffic *traffic, double upkeep_bytes)
{
    double members = (double)traffic->device_count;
    double own_writes = own_bytes(target, DIRECTION_WRITE) + upkeep_bytes;
    /* LVM or btrfs may write to every member for one write, and read the others to do so. */
    double own_reads = own_bytes(target, DIRECTION_READ) + own_writes * (members - 1);

    return fmax(0, traffic->bytes[DIRECTION_READ] - own_reads) +
           fmax(0, traffic->bytes[DIRECTION_WRITE] - own_writes * members);
}

struct finding check_neighbour(const struct checked_target *target)
{
    const struct evidence *evidence = target->run->evidence;

    if (!target->volume)
        return finding_without_evidence();
    if (target->volume->kind == VOLUME_MEMORY)
        return DOES_NOT_APPLY;

    if (devices_moved_bytes(evidence, &target->volume->bottom, OPS_READING) == NOT_COUNTED)
        return finding_of(CHECK_NOT_CHECKED,
                          "No device's counters show who else used the storage.");
    if (target->run->host_is_shared)
        return finding_of(CHECK_NOT_CHECKED,
                          "Other ranks run on this host, and their I/O cannot be "
                          "told from that of other programs.");

    struct shared_traffic traffic = { .visited = memory_zeroed(evidence->storage.device_count,
                                                               sizeof(bool)) };
    gather_traffic(evidence, &target->volume->top, false, &traffic);
    free(traffic.visited);

    const char *name = traffic.name;
    const char *others = traffic.device_count > 1 ? " and its fellows" : "";
    double moved = fmax(0, traffic.bytes[DIRECTION_READ]) + fmax(0, traffic.bytes[DIRECTION_WRITE]);
    double foreign = foreign_bytes(target, &traffic, most_upkeep_bytes(target));
    double beyond_data = foreign_bytes(target, &traffic, 0);
    double share = foreign > 0 ? foreign / moved : 0;
    /* One commit of a journal must not look like a high rate in a short window. */
    double seconds = fmax(1, (double)evidence->window_ns / 1e9);
    if (share > FOREIGN_SHARE && foreign > FOREIGN_BYTES_PER_S * seconds)
        return finding_of(CHECK_SUSPECT,
                          "%s of the %s that %s%s moved was not this test's I/O: other programs, "
                          "or the file system's own upkeep, competed for it. Stop them, run sync, "
                          "and repeat.",
                          share_text(share).text, units_size((uint64_t)moved).text, name, others);
    if (beyond_data > FOREIGN_SHARE * moved && beyond_data > FOREIGN_BYTES_PER_S * seconds)
        return finding_of(CHECK_NOT_CHECKED,
                          "Beyond this test's data, %s%s moved %s. The scenarios' own metadata and "
                          "journal can explain that, and cannot be told from other programs' I/O.",
                          name, others, units_size((uint64_t)beyond_data).text);
    return finding_of(CHECK_OK, "Beyond this test's I/O, %s%s moved %s.", name, others,
                      units_size((uint64_t)beyond_data).text);
}

static bool writes_are_compressed(const struct checked_target *target)
{
    const struct volume *volume = target->volume;
    const struct file_layout *layout = &target->file->layout;

    if (volume->device_compresses || !volume->is_btrfs)
        return volume->device_compresses || volume->mount_compresses;
    if (layout->no_copy_on_write || layout->never_compresses ||
        !(volume->mount_compresses || layout->always_compresses))
        return false;
    /* btrfs does not compress a direct write. But it may send one through the page cache after all,
     * as newer kernels do for files with checksums, so the device's counters decide. */
    return !target_is_direct(target->spec) || !writes_reached_storage(target);
}

/* One sentence on how little the data varied, to be freed. */
static char *describe_repetition(const struct target_spec *spec)
{
    uint64_t block_bytes = spec->block.block_bytes;

    if (spec->data.pattern == PATTERN_SCRAMBLED)
        return text_copy("Writes differed in only a few bytes of each sector.");
    if (spec->data.pattern != PATTERN_RANDOM)
        return text_format("Every write carried the same block, %s.",
                           spec->data.pattern == PATTERN_ZERO ? "all zeros"
                           : spec->data.pattern == PATTERN_REPEATED
                               ? "the bytes of RepeatedHex"
                               : "the bytes 0 to 255 repeated");
    for (size_t i = 0; i < spec->block.size_count; i++)
        block_bytes = min_u64(block_bytes, spec->block.sizes[i].bytes);
    if (spec->data.source_bytes <= block_bytes)
        return text_copy(
            "Every write carried the same block, since the source buffer holds only one.");
    return text_format("Every write was cut from the same %s, which is %s blocks of distinct data.",
                       units_size(spec->data.source_bytes).text,
                       units_count(divide_up(spec->data.source_bytes, block_bytes)).text);
}

struct finding check_compressible(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;
    const struct volume *volume = target->volume;
    bool only_copies = target_has_scenarios(spec) && !scenarios_write_own_data(&spec->files);

    if (completed_here(target, OPS_WRITING).count == 0 ||
        (only_copies && spec->data.pattern != PATTERN_ZERO))
        return DOES_NOT_APPLY;
    if (target_writes_fresh_data(target->run->span, spec))
        return finding_of(CHECK_OK, spec->data.compress_percent || spec->data.dedupe_percent
                                        ? "The data written was as reducible as was asked."
                                        : "The data written was random and did not repeat.");

    /* Blocks from one random buffer repeat, but none of them compresses. */
    bool compresses =
        spec->data.pattern != PATTERN_RANDOM && volume && writes_are_compressed(target);
    /* Zeros and a source buffer win over -Zr. */
    const char *remedy =
        target_has_scenarios(spec) || spec->data.pattern > PATTERN_UNIQUE ? "Set Pattern to unique"
        : spec->data.pattern == PATTERN_SEQUENTIAL ? "Add -Zr (RandomWriteData)"
                                                   : "Use -Zr (RandomWriteData) in place of -Z";
    char *repetition = describe_repetition(spec);
    struct finding finding;

    if (compresses || (volume && volume->deduplicates && spec->data.pattern != PATTERN_SCRAMBLED))
        finding = finding_of(CHECK_SUSPECT,
                             "Repetitive data was written to storage that %s, so little of it was "
                             "stored. %s %s, or set WriteBufferContent.Pattern to unique.",
                             compresses ? "compresses" : "deduplicates", repetition, remedy);
    else
        finding = finding_of(CHECK_NOT_CHECKED,
                             "%s A drive or array that compresses or deduplicates such repetitive "
                             "data cannot be seen from here. %s to rule that out.",
                             repetition, remedy);
    free(repetition);
    return finding;
}

struct finding check_durability(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;
    const struct volume *volume = target->volume;
    bool asks_durable_writes = spec->access.write_through || spec->block.flush_every > 0 ||
                               spec->replay.has_durable_writes ||
                               spec->access.flush_type != FLUSH_NONE;
    bool asks_durability = completed_here(target, OPS_FLUSHING).count > 0 ||
                           (completed_here(target, OPS_WRITING).count > 0 && asks_durable_writes);

    if (!asks_durability)
        return DOES_NOT_APPLY;
    if (spec->block.flush_every > 0 &&
        io_stats_tally(&target->seen->stats, OPS_FLUSHING, TIMING_LATE_SERVICE).count +
                outcome_completed(target->seen, OPS_FLUSHING).count ==
            0)
        return finding_of(
            CHECK_SUSPECT,
            "The window held too few writes for a flush, so the figures leave out what "
            "one costs. Run for longer, or lower FlushEvery.");
    if (!volume)
        return finding_without_evidence();
    if (volume->kind == VOLUME_MEMORY)
        return finding_of(
            CHECK_SUSPECT,
            "The target is in memory, where a flush has nothing to do and no write is "
            "durable. Put it on the disk to be tested.");
    if (spec->access.mapped && !volume->direct_access && spec->block.flush_every == 0 &&
        (spec->access.write_through || spec->access.flush_type != FLUSH_VIEW))
        return finding_of(
            CHECK_SUSPECT,
            "With -Sw, -Nn or -Ni a mapped write leaves only the processor's cache, "
            "so without DAX it is not durable. Use -Nv (FlushType ViewOfFile) alone.");
    if (volume->ignores_flushes)
        return finding_of(CHECK_SUSPECT,
                          "The mount option %s drops every flush, so no write was made durable. "
                          "Mount without it.",
                          volume->ignores_flushes);

    const struct device *memory = device_in_memory(target);
    if (memory)
        return finding_of(CHECK_SUSPECT,
                          "The device %s keeps its data in memory, where no write is durable. "
                          "Put the target on the disk to be tested.",
                          memory->name);

    bool has_write_cache = volume->bottom.count == 0;
    for (size_t i = 0; i < volume->devices.count; i++) {
        const char *mode = device_at(target, &volume->devices, i)->write_cache;

        has_write_cache |= mode && strcmp(mode, "write back") == 0;
    }
    if (volume->without_barriers && has_write_cache)
        return finding_of(
            CHECK_SUSPECT,
            "The file system is mounted without barriers, so flushed writes stayed in "
            "the device's volatile cache. Mount it with barriers.");
    return finding_of(CHECK_OK, "Nothing that can be seen from here drops a flush.");
}

/* The values of IOPriority that change anything: the idle class, and the lowest level of the
 * class that all processes are in. */
enum { PRIORITY_IDLE = 1, PRIORITY_LOW = 2 };

/* bfq weighs classes and the levels within them. mq-deadline keeps a queue for each class only. */
static bool heeds(const char *scheduler, uint32_t priority)
{
    return scheduler && (strcmp(scheduler, "bfq") == 0 ||
                         (priority == PRIORITY_IDLE && strcmp(scheduler, "mq-deadline") == 0));
}

/* Follows each stack of devices down from `list`. Gives the lowest device of one in which no
 * scheduler heeds the priority, or NULL. A loop device issues its file's I/O anew, from a thread of
 * the kernel. */
static const struct device *find_heedless(const struct checked_target *target,
                                          const struct index_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct device *device = device_at(target, list, i);

        if (heeds(device->scheduler, target->spec->access.io_priority))
            continue;
        if (device->kind != DEVICE_LOOP && device->below.count > 0)
            device = find_heedless(target, &device->below);
        if (device)
            return device;
    }
    return NULL;
}

static struct finding check_schedulers(const struct checked_target *target)
{
    const struct volume *volume = target->volume;
    unsigned priority = target->spec->access.io_priority;

    if (volume->in_user_space || volume->direct_access ||
        (volume->kind != VOLUME_LOCAL && volume->kind != VOLUME_DEVICE))
        return finding_of(CHECK_SUSPECT,
                          "-I%u had no effect: only the scheduler of a block device heeds a "
                          "priority, and %s passes none to one. Leave it out.",
                          priority, volume->file_system ? volume->file_system : "the target");
    if (volume->top.count == 0)
        return finding_of(CHECK_NOT_CHECKED,
                          "The device cannot be seen from here, nor whether its scheduler heeds "
                          "-I%u. That takes bfq%s.",
                          priority, priority == PRIORITY_IDLE ? " or mq-deadline" : "");

    const struct device *device = find_heedless(target, &volume->top);
    if (!device)
        return finding_of(CHECK_OK, "The device's scheduler heeds -I%u.", priority);
    if (heeds(device->scheduler, PRIORITY_IDLE))
        return finding_of(CHECK_SUSPECT,
                          "-I%u had no effect on %s: mq-deadline tells classes of priority apart, "
                          "but not levels within one. Use -I1 (IOPriority 1), or select bfq in its "
                          "queue/scheduler in /sys/block.",
                          priority, device->name);
    return finding_of(CHECK_SUSPECT,
                      "-I%u had no effect on %s: its scheduler is %s, which ignores priorities. "
                      "Select bfq in its queue/scheduler in /sys/block.",
                      priority, device->name, device->scheduler ? device->scheduler : "none");
}

/* A write that is flushed is issued by the thread that flushes it, with that thread's priority. */
static bool leaves_writes_to_the_kernel(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;

    return completed_here(target, OPS_WRITING).count > 0 &&
           !scenarios_flush_their_writes(&spec->files) && !asks_uncached(spec, DIRECTION_WRITE) &&
           !(target->volume && target->volume->writes_through && !spec->access.mapped) &&
           spec->block.flush_every == 0 &&
           !(spec->access.mapped && spec->access.flush_type == FLUSH_VIEW);
}

struct finding check_priority(const struct checked_target *target)
{
    unsigned priority = target->spec->access.io_priority;
    struct finding cached = DOES_NOT_APPLY;

    if (priority != PRIORITY_IDLE && priority != PRIORITY_LOW)
        return DOES_NOT_APPLY;
    if (leaves_writes_to_the_kernel(target))
        cached = finding_of(CHECK_SUSPECT,
                            "-I%u had no effect on the cached writes: the kernel writes them back "
                            "later, at its own priority. Add -Su (DisableOSCache).",
                            priority);
    return finding_worse(target->volume ? check_schedulers(target) : finding_without_evidence(),
                         cached);
}

static struct finding check_array_state(const char *name, const struct array_state *state)
{
    struct finding finding = finding_of(CHECK_OK, "The array %s is whole and at rest.", name);

    if (state->missing > 0)
        finding = finding_worse(
            finding, finding_of(CHECK_SUSPECT,
                                "The array %s is degraded, with %u member%s missing: a whole one "
                                "reads and writes differently. Repair it, and repeat.",
                                name, state->missing, state->missing == 1 ? "" : "s"));
    if (state->action)
        finding = finding_worse(
            finding, finding_of(CHECK_SUSPECT,
                                "The array %s was busy with its own upkeep (%s), which competed "
                                "with the test. Wait until that has finished, and repeat.",
                                name, state->action));
    return finding;
}

struct finding check_array(const struct checked_target *target)
{
    const struct volume *volume = target->volume;
    struct finding finding = DOES_NOT_APPLY;

    if (!volume)
        return finding_without_evidence();
    if (volume->btrfs_id &&
        (volume->top.count > 1 || volume->array.missing > 0 || volume->array.action))
        finding = check_array_state("of btrfs", &volume->array);
    for (size_t i = 0; i < volume->devices.count; i++) {
        const struct device *device = device_at(target, &volume->devices, i);

        if (device->kind == DEVICE_RAID)
            finding = finding_worse(finding, check_array_state(device->name, &device->array));
        /* LVM names the members of its own arrays so, and sysfs shows nothing of their state. */
        else if (device->kind == DEVICE_MAPPER && strstr(device->detail, "_rimage_") &&
                 finding.status < CHECK_NOT_CHECKED)
            finding = finding_worse(
                finding, finding_of(CHECK_NOT_CHECKED,
                                    "LVM does not show here whether its array is whole and at "
                                    "rest. See lvs -o +lv_health_status,sync_percent."));
    }
    return finding;
}
