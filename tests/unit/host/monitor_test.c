#include "unit/host/recorded_run.h"

TEST(cpu_columns_are_folded_as_diskspd_shows_them)
{
    recorded_set_up();
    tree_put("proc/stat", "cpu0 100 100 100 100 100 100 100 100 0 0\ncpu2 50 0 0 0 0 0 0 0 0 0\n");
    recorded_begin();
    tree_put("proc/stat", "cpu0 106 104 125 200 150 110 105 107 0 0\ncpu2 49 0 0 0 0 0 0 0 0 0\n");

    const struct evidence *evidence = recorded_end();
    struct cpu_usage usage = evidence_cpu_usage(&evidence->cpus[0].ticks);
    assert_near(usage.usage, 25, 1e-9);
    assert_near(usage.user, 5, 1e-9);
    assert_near(usage.kernel, 20, 1e-9);
    assert_near(usage.idle, 75, 1e-9);
    ck_assert_uint_eq(evidence->cpus[0].ticks.steal, 7);
    assert_near(evidence_cpu_usage(&evidence->cpus[2].ticks).idle, 100, 0);
    assert_near(evidence_mean_usage(evidence).usage, 25.0 / 8, 1e-9);
}

TEST(device_times_may_wrap)
{
    recorded_set_up();
    tree_device_counts("sda", (struct device_counts){ .reads = 5, .queue_ms = UINT32_MAX - 9 });
    recorded_begin();
    tree_device_counts("sda", (struct device_counts){ .reads = 8, .queue_ms = 30 });

    const struct device_counts *total = &recorded_end()->devices[1].total;
    ck_assert_uint_eq(total->reads, 3);
    ck_assert_uint_eq(total->queue_ms, 40);
}

TEST(series_of_a_long_run_stays_short_even_and_complete)
{
    enum { TICKS = 1003 };

    recorded_set_up();
    recorded.outcome.window_ns = TICKS * (100 * NS_PER_MS);
    recorded_begin();
    for (uint64_t tick = 1; tick <= TICKS; tick++) {
        tree_device_counts("sda", (struct device_counts){ .reads = 7 * tick });
        recorded_tick(tick * 100 * NS_PER_MS);
    }

    const struct evidence *evidence = recorded_end();
    const struct device_evidence *disk = &evidence->devices[1];
    ck_assert_uint_eq(disk->total.reads, UINT64_C(7) * TICKS);
    ck_assert_uint_eq(evidence->sample_count, 63); /* 62 of 1.6 s, and one of 1.1 s */
    for (size_t i = 0; i < 62; i++) {
        ck_assert_uint_eq(evidence->sample_end_ns[i], (i + 1) * 1600 * NS_PER_MS);
        ck_assert_uint_eq(disk->series[i].reads, UINT64_C(7) * 16);
    }
    ck_assert_uint_eq(disk->series[62].reads, UINT64_C(7) * 11);
}

TEST(what_the_kernel_does_not_count_is_not_zero)
{
    recorded_set_up();
    tree_attribute("sda", "queue/iostats", "0");
    tree_put("proc/self/io", "\n");
    recorded_begin();

    const struct evidence *evidence = recorded_end();
    ck_assert(!evidence->devices[0].counted);
    ck_assert(!evidence->devices[1].counted);
    ck_assert_uint_eq(evidence->process.read_bytes, NOT_COUNTED);
    ck_assert_uint_eq(evidence->throttled_ns, NOT_COUNTED);
    ck_assert_uint_eq(evidence->dirty_bytes, NOT_COUNTED);
    ck_assert_uint_eq(evidence->files[0].dirty_bytes, NOT_COUNTED);
    ck_assert_uint_eq(evidence->cpus[0].frequency_samples, 0);
}

static void put_event_counts(unsigned n)
{
    tree_put("proc/stat", "ctxt 5\nprocesses %u\n", 500 + 10 * n);
    tree_put("proc/loadavg", "0.1 0.2 0.3 2/%u 77\n", 100 + 3 * n);
    tree_put("proc/vmstat", "pgfault 1\npgmajfault %u\n", 40 + 4 * n);
    tree_put("proc/net/snmp",
             "Tcp: RtoMin MaxConn ActiveOpens PassiveOpens InSegs OutSegs RetransSegs\n"
             "Tcp: 200 -1 %u %u %u %u %u\n"
             "Udp: InDatagrams NoPorts OutDatagrams\nUdp: %u 0 %u\n"
             "UdpLite: InDatagrams NoPorts OutDatagrams\nUdpLite: 0 0 0\n",
             1 * n, 2 * n, 3 * n, 4 * n, 5 * n, 6 * n, 7 * n);
    tree_put("proc/net/snmp6", "Udp6InDatagrams \t%u\nUdp6OutDatagrams \t%u\n", 100 * n, 200 * n);
    tree_device_counts("sda", (struct device_counts){ .reads = UINT64_C(30) * n, .writes = n });
    tree_device_counts("dm-0", (struct device_counts){ .reads = UINT64_C(30) * n, .writes = n });
}

TEST(events_are_counted_once_in_diskspds_order)
{
    const char *listed = "";

    recorded_set_up();
    recorded.etw_classes =
        ETW_THREAD | ETW_DISK_IO | ETW_PAGE_FAULTS | ETW_HARD_FAULTS | ETW_NETWORK;
    tree_attribute("sda", "device/model", "disk");
    tree_device("virtual", "dm-0", "253:0");
    put_event_counts(1);
    recorded_begin();
    put_event_counts(2);

    const struct evidence *evidence = recorded_end();
    for (size_t i = 0; i < evidence->etw_count; i++)
        listed =
            test_format("%s%s=%d ", listed, evidence->etw[i].name, (int)evidence->etw[i].count);
    ck_assert_str_eq(listed, "Read=30 Write=1 HardPageFault=4 Accept=2 Connect=1 Retransmit=5 "
                             "TCPIPSend=4 TCPIPReceive=3 UDPIPSend=207 UDPIPReceive=106 "
                             "Start=10 End=7 ");
}
