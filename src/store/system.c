#include "store/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/version.h"
#include "host/machine.h"
#include "store/evidence.h"
#include "xml/writer.h"

static uint64_t bit_in_group(uint32_t number)
{
    return UINT64_C(1) << number % CPUS_PER_GROUP;
}

/* One Group element for each group that the ascending CPU numbers fall in. */
static void write_masks(struct xml_writer *writer, const uint32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count;) {
        uint32_t group = numbers[i] / CPUS_PER_GROUP;
        uint64_t mask = 0;

        for (; i < count && numbers[i] / CPUS_PER_GROUP == group; i++)
            mask |= bit_in_group(numbers[i]);
        xml_open(writer, "Group");
        xml_attribute(writer, "Group", "%u", group);
        xml_attribute(writer, "Mask", "0x%" PRIx64, mask);
        xml_close(writer);
    }
}

static uint32_t node_of(const struct topology_cpu *cpu)
{
    return cpu->node;
}

static uint32_t socket_of(const struct topology_cpu *cpu)
{
    return cpu->socket;
}

/* One element for each value of the key, holding the CPUs that have it. */
static void write_sets(struct xml_writer *writer, const struct topology *topology, const char *name,
                       uint32_t (*key)(const struct topology_cpu *cpu))
{
    uint32_t *numbers = memory_zeroed(topology->cpu_count, sizeof *numbers);
    size_t written = 0;

    for (uint32_t value = 0; written < topology->cpu_count; value++) {
        size_t count = 0;

        for (size_t i = 0; i < topology->cpu_count; i++)
            if (key(&topology->cpus[i]) == value)
                numbers[count++] = topology->cpus[i].number;
        if (count == 0)
            continue;
        xml_open(writer, name);
        xml_attribute(writer, name, "%u", value);
        write_masks(writer, numbers, count);
        xml_close(writer);
        written += count;
    }
    free(numbers);
}

/* The index after the last CPU of the group that starts at `first`. */
static size_t group_end(const struct topology *topology, size_t first)
{
    uint32_t group = topology->cpus[first].number / CPUS_PER_GROUP;
    size_t end = first;

    while (end < topology->cpu_count && topology->cpus[end].number / CPUS_PER_GROUP == group)
        end++;
    return end;
}

static void write_group(struct xml_writer *writer, const struct topology_cpu *cpus, size_t count)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < count; i++)
        mask |= bit_in_group(cpus[i].number);
    xml_open(writer, "Group");
    xml_attribute(writer, "Group", "%u", cpus->number / CPUS_PER_GROUP);
    xml_attribute(writer, "MaximumProcessors", "%u", cpus[count - 1].number % CPUS_PER_GROUP + 1);
    xml_attribute(writer, "ActiveProcessors", "%zu", count);
    xml_attribute(writer, "ActiveProcessorMask", "0x%" PRIx64, mask);
    xml_close(writer);
}

static void write_cores(struct xml_writer *writer, const struct topology_cpu *cpus, size_t count)
{
    uint64_t masks[CPUS_PER_GROUP] = { 0 };
    uint32_t classes[CPUS_PER_GROUP] = { 0 };

    for (size_t i = 0; i < count; i++) {
        masks[cpus[i].group_core] |= bit_in_group(cpus[i].number);
        classes[cpus[i].group_core] = cpus[i].efficiency_class;
    }
    for (unsigned core = 0; core < CPUS_PER_GROUP && masks[core]; core++) {
        xml_open(writer, "Core");
        xml_attribute(writer, "Group", "%u", cpus->number / CPUS_PER_GROUP);
        xml_attribute(writer, "Core", "%u", core);
        xml_attribute(writer, "Mask", "0x%" PRIx64, masks[core]);
        xml_attribute(writer, "EfficiencyClass", "%u", classes[core]);
        xml_close(writer);
    }
}

static void write_cache(struct xml_writer *writer, const struct topology_cache *cache)
{
    xml_open(writer, "Cache");
    xml_attribute(writer, "Level", "%u", cache->level);
    if (cache->ways)
        xml_attribute(writer, "Associativity", "%u", cache->ways);
    if (cache->line_bytes)
        xml_attribute(writer, "LineSize", "%u", cache->line_bytes);
    if (cache->size_bytes)
        xml_attribute(writer, "CacheSize", "%" PRIu64, cache->size_bytes);
    xml_attribute(writer, "Type", "%s", cache->type);
    write_masks(writer, cache->cpus, cache->cpu_count);
    xml_close(writer);
}

static void write_topology(struct xml_writer *writer, const struct topology *topology)
{
    bool heterogeneous = false;

    for (size_t i = 0; i < topology->cpu_count; i++)
        heterogeneous |= topology->cpus[i].efficiency_class > 0;
    xml_open(writer, "ProcessorTopology");
    xml_attribute(writer, "Heterogeneous", "%s", heterogeneous ? "true" : "false");
    for (size_t i = 0; i < topology->cpu_count; i = group_end(topology, i))
        write_group(writer, &topology->cpus[i], group_end(topology, i) - i);
    write_sets(writer, topology, "Node", node_of);
    write_sets(writer, topology, "Socket", socket_of);
    for (size_t i = 0; i < topology->cpu_count; i = group_end(topology, i))
        write_cores(writer, &topology->cpus[i], group_end(topology, i) - i);
    for (size_t i = 0; i < topology->cache_count; i++)
        write_cache(writer, &topology->caches[i]);
    xml_close(writer);
}

static void write_machine(struct xml_writer *writer, const struct machine *machine,
                          const struct topology *topology)
{
    char *allowed = topology_list_cpus(topology, true);

    xml_open(writer, "Machine");
    xml_attribute_if(writer, "OperatingSystem", machine->operating_system);
    xml_attribute_if(writer, "Kernel", machine->kernel);
    xml_attribute_if(writer, "Architecture", machine->architecture);
    xml_attribute_if(writer, "Product", machine->product);
    xml_attribute(writer, "Hypervisor", "%s", machine->hypervisor ? machine->hypervisor : "none");
    if (machine->memory_bytes) {
        xml_attribute(writer, "MemoryBytes", "%" PRIu64, machine->memory_bytes);
        xml_attribute(writer, "Memory", "%s", units_size(machine->memory_bytes).text);
    }
    /* Rounded up, since only some cores of a hybrid processor have a second thread. */
    xml_attribute(writer, "ThreadsPerCore", "%zu",
                  (topology->cpu_count + topology->core_count - 1) / topology->core_count);
    xml_attribute(writer, "AllowedCpus", "%s", allowed);
    xml_close(writer);
    free(allowed);
}

static void write_identity(struct xml_writer *writer, const struct machine *machine, time_t start)
{
    struct tm utc = { 0 };
    char when[64];

    xml_element(writer, "ComputerName", "%s", machine->host_name);
    if (machine->cpu_model)
        xml_element(writer, "ProcessorName", "%s", machine->cpu_model);
    xml_open(writer, "Tool");
    xml_element(writer, "Version", "%s", DISKSPD_VERSION);
    xml_element(writer, "VersionDate", "%s", DISKSPD_VERSION_DATE);
    xml_element(writer, "ResultSchema", "%d", RESULT_SCHEMA_VERSION);
    xml_close(writer);

    gmtime_r(&start, &utc);
    strftime(when, sizeof when, "%Y/%m/%d %H:%M:%S UTC", &utc);
    xml_element(writer, "RunTime", "%s", when);
    xml_open(writer, "PowerScheme");
    xml_attribute(writer, "Name", "%s", machine->governor ? machine->governor : "<unknown>");
    xml_attribute(writer, "Guid", "%s", "");
    xml_close(writer);
    xml_element(writer, "PageSize", "%" PRIu64, machine->page_bytes);
}

static void write_storage(struct xml_writer *writer, const char *root, const char *const *paths,
                          size_t count)
{
    struct storage_query *queries = memory_zeroed(count, sizeof *queries);
    struct storage storage;

    for (size_t i = 0; i < count; i++)
        queries[i] = (struct storage_query){ .path = paths[i], .fd = -1 };
    storage_describe(root, queries, count, &storage);
    evidence_write_storage(writer, &storage, NULL);
    storage_free(&storage);
    free(queries);
}

void system_write(struct xml_writer *writer, const struct system_facts *facts)
{
    const char *root = facts->root ? facts->root : "";
    struct machine machine;

    machine_describe(root, &machine);
    xml_open(writer, "System");
    write_identity(writer, &machine, facts->start_time);
    write_topology(writer, facts->topology);
    if (facts->command_line)
        xml_element(writer, "CommandLine", "%s", facts->command_line);
    if (facts->profile_hash)
        xml_element(writer, "ProfileHash", "%s", facts->profile_hash);
    if (facts->label)
        xml_element(writer, "Label", "%s", facts->label);
    for (size_t i = 0; i < facts->variant_count; i++)
        xml_element(writer, "Variant", "%s", facts->variants[i]);
    write_machine(writer, &machine, facts->topology);
    if (facts->path_count > 0)
        write_storage(writer, root, facts->paths, facts->path_count);
    xml_close(writer);
    machine_free(&machine);
}

bool system_write_here(struct xml_writer *writer, struct system_facts facts, struct error *err)
{
    struct topology topology;

    for (size_t i = 0; i < facts.path_count; i++)
        if (!storage_can_describe(facts.paths[i]))
            return error_system(err, errno, "cannot describe %s", facts.paths[i]);
    if (!topology_read(&topology, err))
        return false;
    facts.topology = &topology;
    facts.start_time = time(NULL);
    system_write(writer, &facts);
    topology_free(&topology);
    return true;
}
