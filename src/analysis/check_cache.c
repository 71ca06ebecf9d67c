#include "analysis/check_cache.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/check_metadata.h"
#include "analysis/scenarios.h"

#define ENOUGH_SHARE 0.8    /* below this the check is raised */
#define FAR_FEWER_SHARE 0.5 /* and below this an uncached run is invalid */
#define DIRTY_SHARE 0.1
#define COMPRESSED_SHARE 0.01

/* The most that a volume can have moved in one direction, for all its targets. */
struct bound {
    double bytes;    /* INFINITY if nothing counted it */
    bool under_loop; /* it passed a loop device, and stopped in the cache of that one's file */
    const char *place;
};

static const struct device *find_buffered_loop(const struct checked_target *target,
                                               const struct index_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (device_at(target, list, i)->buffered_loop)
            return device_at(target, list, i);
    return NULL;
}

/* The kernel charges a process for each read that it sends to a device, and for each clean page
 * that it dirties. That holds however busy the device is with others. */
static double process_bound(const struct checked_target *target, enum direction direction)
{
    const struct checked_run *run = target->run;
    const struct counted_bytes *counted = &target->on_volume;
    double read_bytes = or_infinity(run->evidence->process.read_bytes);

    if (target->volume->in_user_space)
        return INFINITY;
    if (direction == DIRECTION_READ && asks_uncached(target->spec, DIRECTION_READ))
        return read_bytes;
    if (direction == DIRECTION_READ)
        return counted->uncached_bytes[DIRECTION_READ] +
               fmax(0, read_bytes - run->proven_read_bytes);
    if (asks_uncached(target->spec, DIRECTION_WRITE))
        return INFINITY;
    return counted->uncached_bytes[DIRECTION_WRITE] +
           or_infinity(run->evidence->process.write_bytes);
}

static struct bound block_bound(const struct checked_target *target, enum direction direction)
{
    const struct evidence *evidence = target->run->evidence;
    const struct volume *volume = target->volume;
    unsigned trait = direction_trait(direction);
    double top = or_infinity(devices_moved_bytes(evidence, &volume->top, trait));
    double bottom = or_infinity(devices_moved_bytes(evidence, &volume->bottom, trait));
    double process = process_bound(target, direction);

    /* A dirtied page is no sign of a write. */
    if (direction == DIRECTION_WRITE && isinf(fmin(top, bottom)))
        process = INFINITY;

    double entered = fmin(top, process);
    return (struct bound){
        .bytes = fmin(entered, bottom),
        .under_loop =
            bottom < ENOUGH_SHARE * entered && find_buffered_loop(target, &volume->devices),
        .place = "the device",
    };
}

static struct bound one_volume_bound(const struct checked_target *target, enum direction direction)
{
    const struct evidence *evidence = target->run->evidence;
    const struct traffic *share = &evidence->shares[target->volume - evidence->storage.volumes];
    bool on_blocks = target->volume->kind == VOLUME_DEVICE || target->volume->kind == VOLUME_LOCAL;

    if (on_blocks && !target->volume->direct_access)
        return block_bound(target, direction);
    return (struct bound){
        .bytes = or_infinity(direction == DIRECTION_READ ? share->read_bytes : share->write_bytes),
        .place = "the server",
    };
}

/* Bytes that are spread over volumes can be held only against what all of them moved. */
static struct bound volume_bound(const struct checked_target *target, enum direction direction)
{
    struct bound bound = one_volume_bound(target, direction);

    for (size_t i = 0; target->spread & direction_trait(direction) && i < target->placement_count;
         i++) {
        struct checked_target there = checked_target_on(target, i);

        if (there.volume != target->volume && !(there.elsewhere & direction_trait(direction)))
            bound.bytes += one_volume_bound(&there, direction).bytes;
        bound.place = "storage";
    }
    return bound;
}

/* The share of the target's bytes that `moved_bytes` can account for. What a volume moved is
 * credited first to its uncached targets. */
static double share_reached(const struct checked_target *target, enum direction direction,
                            double moved_bytes)
{
    double uncached = target->on_volume.uncached_bytes[direction];
    double cached = target->on_volume.bytes[direction] - uncached;

    if (asks_uncached(target->spec, direction))
        return fmin(1, moved_bytes / uncached);
    return fmin(1, fmax(0, moved_bytes - uncached) / cached);
}

/* The same if the counters missed all that they can have at the edges of the window. */
static double share_at_most(const struct checked_target *target, enum direction direction,
                            double moved_bytes)
{
    return share_reached(target, direction,
                         (moved_bytes + target->on_volume.in_flight_bytes) /
                             counters_observed_share(target->run));
}

bool reads_reached_storage(const struct checked_target *target)
{
    double moved_bytes = volume_bound(target, DIRECTION_READ).bytes;

    return !isinf(moved_bytes) &&
           share_reached(target, DIRECTION_READ, moved_bytes) >= FAR_FEWER_SHARE;
}

bool writes_reached_storage(const struct checked_target *target)
{
    double moved_bytes = volume_bound(target, DIRECTION_WRITE).bytes;

    return !isinf(moved_bytes) &&
           share_at_most(target, DIRECTION_WRITE, moved_bytes) >= ENOUGH_SHARE;
}

static const char *cause_and_remedy(const struct checked_target *target, enum direction direction,
                                    const struct bound *bound)
{
    bool uncached = asks_uncached(target->spec, direction);

    if (target_has_scenarios(target->spec) && !uncached && !bound->under_loop)
        return direction == DIRECTION_READ
                   ? "this measured the page cache. Set DisableOSCache, or use more files than fit "
                     "in memory, "
                     "or read each once with DropCache."
                   : "this measured the page cache. Set DisableOSCache, or add a Flush.";
    if (direction == DIRECTION_READ && target->seen->unwritten_share > 1 - ENOUGH_SHARE)
        return "holes and unwritten extents read as zeros without it. Write the file in full "
               "first.";
    if (direction == DIRECTION_READ && uncached && target->spec->block.trim_percent > 0)
        return target_replays(target->spec) ? "trimmed blocks read as zeros without it."
                                            : "trimmed blocks read as zeros without it. Leave out "
                                              "TrimRatio to measure reads.";
    if (bound->under_loop)
        return "a loop device kept the rest in the page cache of its file. Attach it with "
               "losetup --direct-io=on.";
    if (target->spec->access.mapped)
        return "this measured the page cache. Use -Su (DisableOSCache) in place of -Sm "
               "(MemoryMappedIo).";
    if (!uncached && direction == DIRECTION_WRITE)
        return "this measured the page cache. Add -Su (DisableOSCache), or -Sh (that and "
               "WriteThrough) to wait for the medium.";
    if (!uncached)
        return "this measured the page cache. Add -Su (DisableOSCache).";
    if (target->volume->mount_compresses || target->volume->device_compresses ||
        target->file->layout.always_compresses)
        return "the storage compressed or cached the rest. Use unique data, or turn compression "
               "off.";
    return "something above it answered for the rest, although uncached I/O was asked for. Look "
           "for a cache, thin provisioning or a mount option that ignores direct I/O.";
}

static enum check_status severity(const struct checked_target *target, enum direction direction,
                                  double share)
{
    bool holes_were_asked_for =
        direction == DIRECTION_READ &&
        (target_leaves_file_unwritten(target->spec) || target->spec->block.trim_percent > 0 ||
         files_use(&target->spec->files, SET_TRUNCATED));

    if (asks_uncached(target->spec, direction) && share < FAR_FEWER_SHARE && !holes_were_asked_for)
        return CHECK_INVALID;
    return CHECK_SUSPECT;
}

static struct finding uncounted(const struct checked_target *target)
{
    const struct volume *volume = target->volume;

    if (volume->devices.count > 0 && !volume->direct_access)
        return finding_of(CHECK_NOT_CHECKED,
                          "The device keeps no statistics, so it is not known what reached it. "
                          "Write 1 to its queue/iostats in /sys/block.");
    return finding_of(CHECK_NOT_CHECKED,
                      "Nothing here counts what passes from %s to its storage. Compare with the "
                      "counters of the server or device behind it.",
                      volume->file_system ? volume->file_system : "the target");
}

static struct units_text shortfall_text(double share)
{
    struct units_text shown = share_text(share), out;

    if (strcmp(shown.text, "0%") == 0)
        return share > 0 ? (struct units_text){ "Almost none" } : (struct units_text){ "None" };
    snprintf(out.text, sizeof out.text, "Only %.8s", shown.text);
    return out;
}

static struct finding check_direction(const struct checked_target *target, enum direction direction)
{
    uint64_t own_bytes = bytes_here(target, direction);
    const char *verb = direction == DIRECTION_READ ? "read" : "written";

    if (own_bytes == 0)
        return DOES_NOT_APPLY;

    struct bound bound = volume_bound(target, direction);
    if (isinf(bound.bytes))
        return uncounted(target);

    double share = share_reached(target, direction, bound.bytes);
    double at_most = share_at_most(target, direction, bound.bytes);

    if (share >= ENOUGH_SHARE)
        return finding_of(CHECK_OK, "%s of the %s %s reached %s.", share_text(share).text,
                          units_size(own_bytes).text, verb, bound.place);
    if (at_most >= ENOUGH_SHARE)
        return finding_of(
            CHECK_NOT_CHECKED,
            "The %s %s is too little to compare with what reached %s. Run for longer.",
            units_size(own_bytes).text, verb, bound.place);
    return finding_of(severity(target, direction, at_most), "%s of the %s %s reached %s: %s",
                      shortfall_text(share).text, units_size(own_bytes).text, verb, bound.place,
                      cause_and_remedy(target, direction, &bound));
}

/* Whole folios turn dirty, so the kernel's count can far exceed the writes that a flush has yet to
 * cover. */
static double unflushed_limit_bytes(const struct checked_target *target)
{
    const struct target_spec *spec = target->spec;

    if (spec->access.mapped ? spec->access.flush_type == FLUSH_VIEW : spec->access.write_through)
        return 0;
    if (scenarios_flush_their_writes(&spec->files) || target->seen->end_flush_ns > 0)
        return 0;
    if (spec->block.flush_every == 0)
        return INFINITY;
    return (double)spec->block.flush_every * (double)spec->block.block_bytes *
           (double)target->threads->threads;
}

/* Without a count for the file itself the machine's serves, but it proves nothing against uncached
 * writes. */
static struct finding check_dirty_data(const struct checked_target *target)
{
    uint64_t written_bytes = bytes_here(target, DIRECTION_WRITE);
    uint64_t dirty_bytes = target->file->dirty_bytes;
    bool is_own = dirty_bytes != NOT_COUNTED;
    bool uncached = asks_uncached(target->spec, DIRECTION_WRITE);

    if (!is_own && !uncached && !target->volume->writes_through &&
        target->volume->kind != VOLUME_OTHER)
        dirty_bytes = target->run->evidence->dirty_bytes;
    if (written_bytes == 0 || dirty_bytes == NOT_COUNTED)
        return DOES_NOT_APPLY;

    double left_bytes = fmin((double)dirty_bytes, unflushed_limit_bytes(target));
    if (left_bytes - target->on_volume.in_flight_bytes <= DIRTY_SHARE * (double)written_bytes)
        return DOES_NOT_APPLY;
    return finding_of(
        CHECK_SUSPECT,
        "%s was still dirty in %s at the end, after %s of writes: that had not "
        "reached storage. %s",
        units_size(dirty_bytes).text, is_own ? "the page cache" : "the machine's page cache",
        units_size(written_bytes).text,
        uncached                             ? "Run sync first, and stop other writers of the file."
        : target_has_scenarios(target->spec) ? "Set DisableOSCache, add a Flush, or run for longer."
        : target_replays(target->spec)
            ? "Add -Su (DisableOSCache) or FlushAtEnd."
            : "Add -Su (DisableOSCache) or FlushEvery, or run for longer.");
}

/* The counters can miss this: a read that is not cached yet fetches its whole extent, which makes
 * up for many that are. bcachefs alone decompresses without the page cache. */
static struct finding check_compressed_extents(const struct checked_target *target)
{
    double share = target->file->layout.compressed_share;

    if (share < COMPRESSED_SHARE || !target_is_direct(target->spec) ||
        outcome_completed(target->seen, OPS_READING).bytes == 0 ||
        strcmp(target->volume->file_system, "bcachefs") == 0)
        return DOES_NOT_APPLY;
    return finding_of(share > FAR_FEWER_SHARE ? CHECK_INVALID : CHECK_SUSPECT,
                      "%s of the range is in compressed extents, which %s reads through the page "
                      "cache although uncached I/O was asked for. Use a file of incompressible "
                      "data, such as -c (FileSize) creates without -Z (Pattern).",
                      share_text(share).text, target->volume->file_system);
}

static struct finding check_reads(const struct checked_target *target)
{
    struct finding counted = check_direction(target, DIRECTION_READ);
    struct finding compressed = check_compressed_extents(target);

    if (!compressed.text)
        return counted;
    /* The counters may say how bad it is, but the extents say why. */
    compressed.status = counted.status > compressed.status ? counted.status : compressed.status;
    free(counted.text);
    return compressed;
}

static struct finding check_memory(const struct checked_target *target)
{
    const struct volume *volume = target->volume;
    const struct device *memory = device_in_memory(target);

    if (volume->kind == VOLUME_MEMORY)
        return finding_of(
            asks_uncached(target->spec, DIRECTION_READ) ? CHECK_INVALID : CHECK_SUSPECT,
            "%s is on %s, in memory: no storage was measured. Put it on the "
            "disk to be tested.",
            target->placement_count > 1 ? "A file set" : "The target", volume->file_system);
    if (memory)
        return finding_of(CHECK_SUSPECT,
                          "The device %s keeps its data in memory: no medium was measured. Put the "
                          "target on the disk to be tested.",
                          memory->name);
    return DOES_NOT_APPLY;
}

static struct finding check_copies(const struct checked_target *target)
{
    if (!copies_moved_no_data(target))
        return DOES_NOT_APPLY;
    return finding_of(CHECK_SUSPECT,
                      "Little or none of the %s that copy_file_range copied passed through this "
                      "machine: the file system shared the blocks (a reflink), or the server made "
                      "the copy. Use Method=\"readwrite\" to time the moving of data.",
                      units_size(outcome_completed(target->seen, OPS_COPYING).bytes).text);
}

/* The counters go by bytes, so large files can hide a scenario of small ones. */
static struct finding check_rereading(const struct checked_target *target)
{
    const struct files_spec *files = &target->spec->files;
    uint64_t all_bytes = outcome_completed(target->seen, OPS_READING).bytes;

    if (asks_uncached(target->spec, DIRECTION_READ))
        return DOES_NOT_APPLY;
    for (const struct scenario_spec *scenario = files->scenarios;
         scenario < files->scenarios + files->scenario_count; scenario++) {
        struct tally done = scenario_tally(target->seen, scenario, TIMING_SERVICE);
        bool may_hide = scenario_issues(scenario, OP_WRITE) ||
                        (double)done.bytes <= (1 - ENOUGH_SHARE) * (double)all_bytes;

        if (may_hide && scenario_rereads(target->spec, scenario, done.count))
            return finding_of(CHECK_SUSPECT,
                              "The scenario %s read the same data again and again, so its figures "
                              "are likely those of the page cache. Set DisableOSCache, or give "
                              "its set more files.",
                              scenario->name);
    }
    return DOES_NOT_APPLY;
}

static struct finding check_volume(const struct checked_target *target)
{
    struct finding finding = check_memory(target);
    if (finding.text)
        return finding;

    finding = check_direction(target, DIRECTION_WRITE);
    if (finding.status < CHECK_SUSPECT)
        finding = finding_worse(finding, check_dirty_data(target));
    finding = finding_worse(check_reads(target), finding);

    const struct device *loop = find_buffered_loop(target, &target->volume->bottom);
    if (loop && finding.status == CHECK_OK)
        return finding_worse(
            finding, finding_of(CHECK_NOT_CHECKED,
                                "The I/O reached %s, which uses the page cache of a file whose "
                                "device cannot be seen. Attach it with losetup --direct-io=on.",
                                loop->name));
    return finding;
}

struct finding check_cache(const struct checked_target *target)
{
    struct metadata_counts metadata = count_metadata(target->seen);
    bool moves_data = outcome_completed(target->seen, OPS_TRANSFER | OPS_COPYING).bytes > 0;
    struct finding finding = DOES_NOT_APPLY;
    bool in_memory = false;

    if (!moves_data && metadata.lookups + metadata.changes == 0)
        return finding_of(CHECK_NOT_CHECKED, "No read or write finished in the window.");
    if (!target->volume)
        return finding_without_evidence();
    for (size_t i = 0; i < target->placement_count; i++) {
        struct checked_target there = checked_target_on(target, i);

        in_memory |= there.volume->kind == VOLUME_MEMORY || device_in_memory(&there);
        finding = finding_worse(finding, check_volume(&there));
    }
    if (in_memory)
        return finding;
    if (finding.status < CHECK_SUSPECT)
        finding = finding_worse(finding, check_rereading(target));
    return finding_worse(finding_worse(check_copies(target), finding),
                         check_metadata(target, moves_data));
}
