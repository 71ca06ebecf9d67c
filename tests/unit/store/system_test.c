#include <stdio.h>

#include "store/evidence.h"
#include "store/system.h"
#include "support/xpath.h"
#include "unit/host/recorded_run.h"
#include "xml/writer.h"

static struct xml_writer writer;

static void start_document(void)
{
    writer = (struct xml_writer){ .out = fopen("out.xml", "w") };
    xml_open(&writer, "Results");
}

static const char *finish_document(void)
{
    xml_close(&writer);
    ck_assert_int_eq(fclose(writer.out), 0);
    return read_text("out.xml");
}

static const char *system_xml(const char *topology)
{
    start_document();
    system_write(&writer, &(struct system_facts){ .root = tree_root(),
                                                  .topology = synthetic_topology(topology),
                                                  .start_time = 86400 + 3661 });
    return finish_document();
}

TEST(large_machine_is_cut_into_groups)
{
    const char *xml = system_xml("pack:2 [numa] l3:1(size=33554432) core:24 pu:2");

    ck_assert_str_eq(xpath_text(xml, "//RunTime"), "1970/01/02 01:01:01 UTC");
    assert_contains(xml, "<Group Group=\"0\" MaximumProcessors=\"64\" ActiveProcessors=\"64\" "
                         "ActiveProcessorMask=\"0xffffffffffffffff\"/>");
    assert_contains(xml, "<Node Node=\"1\">\n"
                         "        <Group Group=\"0\" Mask=\"0xffff000000000000\"/>\n"
                         "        <Group Group=\"1\" Mask=\"0xffffffff\"/>\n");
    assert_contains(xml, "<Core Group=\"1\" Core=\"1\" Mask=\"0xc\" EfficiencyClass=\"0\"/>");
    ck_assert_int_eq(xpath_count(xml, "//Core"), 48);
    ck_assert_int_eq(xpath_count(xml, "//Socket"), 2);
    ck_assert_int_eq(xpath_count(xml, "//Cache[@Level=3][@CacheSize=33554432]"), 2);
    ck_assert_str_eq(xpath_text(xml, "//Machine/@ThreadsPerCore"), "2");
    ck_assert_str_eq(xpath_text(xml, "//Machine/@AllowedCpus"), "0-95");
    ck_assert_str_eq(xpath_text(xml, "//PowerScheme/@Name"), "<unknown>");
    ck_assert_int_eq(xpath_count(xml, "//@MemoryBytes"), 0);
}

TEST(machine_is_described)
{
    tree_put("proc/cpuinfo",
             "model\t\t: 85\nmodel name\t: Xeon <Gold>\nflags\t\t: fpu hypervisor\n");
    tree_put("proc/meminfo", "MemTotal:       16777216 kB\n");
    tree_put("etc/os-release", "NAME=\"Debian\"\nPRETTY_NAME=\"Debian 12\"\n");
    tree_put("sys/class/dmi/id/sys_vendor", "Microsoft Corporation\n");
    tree_put("sys/class/dmi/id/product_name", "Virtual Machine\n");
    tree_put("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "powersave\n");

    const char *xml = system_xml("core:2 pu:1");
    ck_assert_str_eq(xpath_text(xml, "//ProcessorName"), "Xeon <Gold>");
    ck_assert_str_eq(xpath_text(xml, "//PowerScheme/@Name"), "powersave");
    ck_assert_str_eq(xpath_text(xml, "//Machine/@OperatingSystem"), "Debian 12");
    ck_assert_str_eq(xpath_text(xml, "//Machine/@Hypervisor"), "Hyper-V");
    ck_assert_str_eq(xpath_text(xml, "//Machine/@Memory"), "16 GiB");
}

TEST(bare_machine_of_a_cloud_has_no_hypervisor)
{
    tree_put("proc/cpuinfo", "Features\t: fp\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n");
    tree_put("sys/class/dmi/id/sys_vendor", "Amazon EC2\n");
    tree_put("sys/class/dmi/id/product_name", "m6g.large\n");
    ck_assert_str_eq(xpath_text(system_xml("pu:1"), "//Machine/@Hypervisor"), "Amazon EC2");
    tree_put("sys/class/dmi/id/product_name", "m6g.metal\n");
    ck_assert_str_eq(xpath_text(system_xml("pu:1"), "//Machine/@Hypervisor"), "none");
}

TEST(device_figures_are_iostats)
{
    struct device_counts counts = { .reads = 1000,
                                    .read_bytes = 100 * MIB,
                                    .read_wait_ms = 2000,
                                    .busy_ms = 1000,
                                    .queue_ms = 2000 };

    recorded_set_up();
    recorded_begin();
    tree_device_counts("sda", counts);
    recorded_tick(2 * NS_PER_S);
    counts.writes = 4000;
    counts.write_wait_ms = 32000;
    counts.busy_ms += 8000;
    counts.queue_ms += 32000;
    tree_device_counts("sda", counts);
    recorded_end();
    start_document();
    evidence_write_summary(&writer, &recorded.outcome);

    const char *xml = finish_document();
    assert_contains(xml, "ReadIops=\"100.0\" WriteIops=\"400.0\" ReadMiBps=\"10.00\" "
                         "WriteMiBps=\"0.00\" BusyPercent=\"90.0\" QueueLength=\"3.40\" "
                         "WaitMilliseconds=\"6.800\"");
    ck_assert_str_eq(xpath_text(xml, "//SampleMilliseconds"), "2000 10000");
    ck_assert_str_eq(xpath_text(xml, "//Device[@Name='sda']//QueueLengthSeries"), "1.00 4.00");
    ck_assert_str_eq(xpath_text(xml, "//Device[@Name='sda']//BusyPercentSeries"), "50.0 100.0");
    ck_assert_str_eq(xpath_text(xml, "//Device[@Name='sda']//WaitMillisecondsSeries"),
                     "2.000 8.000");
    ck_assert_str_eq(xpath_text(xml, "//Volume[Holds/@Name='target1']/@Devices"), "sda1 sda");
    ck_assert_int_eq(xpath_count(xml, "//Device[@Name='sda1']//@WaitMilliseconds"), 0);
    ck_assert_int_eq(xpath_count(xml, "//@ThrottledSeconds | //@MinMHz | //@DirtyBytes"), 0);
}

TEST(discards_zones_and_an_arrays_state_are_in_the_result)
{
    recorded_set_up();
    tree_attribute("sda", "queue/zoned", "host-managed");
    tree_attribute("sda", "queue/discard_granularity", "8192");
    tree_attribute("sda", "md/level", "raid5");
    tree_attribute("sda", "md/degraded", "1");
    tree_attribute("sda", "md/sync_action", "recover");
    tree_device_counts("sda", (struct device_counts){ .discards = 5, .discard_bytes = MIB });
    recorded_begin();
    tree_device_counts("sda", (struct device_counts){ .discards = 8, .discard_bytes = 3 * MIB });
    recorded_end();
    start_document();
    evidence_write_summary(&writer, &recorded.outcome);

    const char *xml = finish_document();
    assert_contains(xml, "Discards=\"3\" BytesDiscarded=\"2097152\" Discarded=\"2 MiB\"");
    assert_contains(xml, "DiscardGranularityBytes=\"8192\" Zoned=\"host-managed\" "
                         "MissingMembers=\"1\" SyncAction=\"recover\"");
    ck_assert_int_eq(xpath_count(xml, "//@Zoned | //@MissingMembers | //@SyncAction"), 3);
}
