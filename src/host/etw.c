#include "host/etw.h"

#include <stdlib.h>
#include <string.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/notice.h"
#include "host/counters.h"

static const char *skip_word(const char *text)
{
    text += strcspn(text, " \n");
    return text + strspn(text, " ");
}

/* In /proc/net/snmp each protocol has a line of names and then a line of values. */
static uint64_t snmp(const char *root, const char *protocol, const char *name)
{
    char *text = kernel_text("%s/proc/net/snmp", root);
    const char *names = kernel_field(text, protocol);
    const char *values = names ? kernel_field(kernel_next_line(names), protocol) : NULL;
    uint64_t value = NOT_COUNTED;

    for (; values && *names && *names != '\n'; names = skip_word(names), values = skip_word(values))
        if (strcspn(names, " \n") == strlen(name) && strncmp(names, name, strlen(name)) == 0)
            kernel_numbers(values, &value, 1);
    free(text);
    return value;
}

static uint64_t tcp(const char *root, const char *name)
{
    return snmp(root, "Tcp", name);
}

/* TCP's counts cover both versions of IP; UDP's are kept apart. */
static uint64_t udp(const char *root, const char *name)
{
    char *key = text_format("Udp6%s", name);
    uint64_t version4 = snmp(root, "Udp", name);
    uint64_t version6 = counters_read_field(root, "net/snmp6", key, NOT_COUNTED);

    free(key);
    return version4 == NOT_COUNTED || version6 == NOT_COUNTED ? version4 : version4 + version6;
}

static uint64_t vmstat(const char *root, const char *key)
{
    return counters_read_field(root, "vmstat", key, NOT_COUNTED);
}

static uint64_t tasks_started(const char *root, const char *key)
{
    return counters_read_field(root, "stat", key, NOT_COUNTED);
}

/* Those that were started and are no longer among the "running/existing" of /proc/loadavg. */
static uint64_t tasks_ended(const char *root, const char *key)
{
    char *loadavg = kernel_line("%s/proc/loadavg", root);
    const char *slash = loadavg ? strchr(loadavg, '/') : NULL;
    uint64_t started = tasks_started(root, key);
    uint64_t existing = 0;
    bool known = started != NOT_COUNTED && slash && kernel_numbers(slash + 1, &existing, 1) == 1;

    free(loadavg);
    return known ? counter_change(existing, started) : NOT_COUNTED;
}

/* Only disks that have hardware behind them, so that a stack of devices counts a request once. */
static uint64_t disk_requests(const char *root, const char *direction)
{
    char **disks = kernel_list("%s/sys/block", root);
    uint64_t sum = NOT_COUNTED;

    for (char **disk = disks; *disk; disk++) {
        struct device_counts counts;
        bool is_nvme_head = kernel_exists("%s/sys/block/%s/device/iopolicy", root, *disk);

        if (kernel_exists("%s/sys/block/%s/device", root, *disk) && !is_nvme_head &&
            counters_read_device(root, *disk, &counts))
            sum = (sum == NOT_COUNTED ? 0 : sum) +
                  (strcmp(direction, "read") == 0 ? counts.reads : counts.writes);
    }
    kernel_list_free(disks);
    return sum;
}

static const struct counter {
    enum etw_class class;
    const char *group, *name;
    uint64_t (*read)(const char *root, const char *key);
    const char *key;
} counters[] = {
    { ETW_DISK_IO, "DiskIO", "Read", disk_requests, "read" },
    { ETW_DISK_IO, "DiskIO", "Write", disk_requests, "write" },
    { ETW_PAGE_FAULTS, "MemoryPageFaults", "HardPageFault", vmstat, "pgmajfault" },
    { ETW_HARD_FAULTS, NULL, "HardPageFault", vmstat, "pgmajfault" },
    { ETW_NETWORK, "Network", "Accept", tcp, "PassiveOpens" },
    { ETW_NETWORK, "Network", "Connect", tcp, "ActiveOpens" },
    { ETW_NETWORK, "Network", "Retransmit", tcp, "RetransSegs" },
    { ETW_NETWORK, "Network", "TCPIPSend", tcp, "OutSegs" },
    { ETW_NETWORK, "Network", "TCPIPReceive", tcp, "InSegs" },
    { ETW_NETWORK, "Network", "UDPIPSend", udp, "OutDatagrams" },
    { ETW_NETWORK, "Network", "UDPIPReceive", udp, "InDatagrams" },
    { ETW_THREAD, "Thread", "Start", tasks_started, "processes" },
    { ETW_THREAD, "Thread", "End", tasks_ended, "processes" },
};
_Static_assert(COUNT_OF(counters) == ETW_COUNTERS, "a reading has a value for each counter");

static const struct {
    enum etw_class class;
    const char *warning;
} omissions[] = {
    { ETW_PROCESS, "-ePROCESS is left out: Linux counts processes only together with threads, "
                   "which -eTHREAD reports" },
    { ETW_IMAGE_LOAD, "-eIMAGE_LOAD is left out: Linux does not count loaded images" },
    { ETW_PAGE_FAULTS, "-eMEMORY_PAGE_FAULTS reports only hard faults: Linux does not count the "
                       "other kinds apart" },
    { ETW_NETWORK, "-eNETWORK leaves out Disconnect and Reconnect: Linux does not count them" },
    { ETW_REGISTRY, "-eREGISTRY is left out: Linux has no registry" },
};

void etw_warn(const char *root, unsigned classes)
{
    for (size_t i = 0; i < COUNT_OF(omissions); i++)
        if (classes & omissions[i].class)
            notice_warning("%s", omissions[i].warning);
    for (const struct counter *counter = counters; counter < counters + ETW_COUNTERS; counter++)
        if ((classes & counter->class) && counter->read(root, counter->key) == NOT_COUNTED)
            notice_warning("-e leaves out %s %s: this system does not show the count",
                           counter->group ? counter->group : "the", counter->name);
}

void etw_read(const char *root, unsigned classes, struct etw_reading *reading)
{
    /* As in DiskSpd, hard faults stand alone only without the other faults. */
    if (classes & ETW_PAGE_FAULTS)
        classes &= ~(unsigned)ETW_HARD_FAULTS;
    for (size_t i = 0; i < ETW_COUNTERS; i++)
        reading->values[i] =
            classes & counters[i].class ? counters[i].read(root, counters[i].key) : NOT_COUNTED;
}

void etw_store(const struct etw_reading *before, const struct etw_reading *after,
               struct evidence *evidence)
{
    for (size_t i = 0; i < ETW_COUNTERS; i++)
        if (before->values[i] != NOT_COUNTED && after->values[i] != NOT_COUNTED)
            *ARRAY_APPEND(evidence->etw, evidence->etw_count) = (struct etw_count){
                counters[i].group,
                counters[i].name,
                counter_change(before->values[i], after->values[i]),
            };
}
