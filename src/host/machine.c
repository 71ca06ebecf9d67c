#include "host/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/units.h"
#include "host/counters.h"

#define DMI_VENDOR "sys/class/dmi/id/sys_vendor"
#define DMI_PRODUCT "sys/class/dmi/id/product_name"
#define CLOCKS "sys/devices/system/clocksource/clocksource0/available_clocksource"

/* The first that matches names the hypervisor. */
static const struct {
    const char *file, *text, *name;
} hypervisor_signs[] = {
    { "sys/hypervisor/type", "xen", "Xen" },
    { DMI_VENDOR, "VMware", "VMware" },
    { DMI_PRODUCT, "VirtualBox", "VirtualBox" },
    { DMI_VENDOR, "Parallels", "Parallels" },
    { DMI_VENDOR, "Amazon EC2", "Amazon EC2" },
    { DMI_PRODUCT, "Google Compute Engine", "Google Compute Engine" },
    { DMI_PRODUCT, "Apple Virtualization", "Apple" },
    { DMI_PRODUCT, "Virtual Machine", "Hyper-V" },
    { CLOCKS, "kvm-clock", "KVM" },
    { CLOCKS, "hyperv", "Hyper-V" },
    { DMI_PRODUCT, "KVM", "KVM" },
    { DMI_VENDOR, "QEMU", "QEMU" },
    { "proc/device-tree/compatible", "dummy-virt", "KVM" },
};

static bool file_mentions(const char *root, const char *file, const char *text)
{
    char *line = kernel_line("%s/%s", root, file);
    bool found = line && strstr(line, text);

    free(line);
    return found;
}

const char *machine_hypervisor(const char *root)
{
    /* An x86 CPU says whether it is virtual; elsewhere the firmware's names must do, although
     * clouds give the same ones to the bare machines that they rent out. */
    char *cpuinfo = kernel_head("%s/proc/cpuinfo", root);
    char *flags = kernel_field_copy(cpuinfo, "flags");
    bool is_virtual = flags && strstr(flags, "hypervisor");
    bool is_bare = flags ? !is_virtual : file_mentions(root, DMI_PRODUCT, ".metal");

    free(flags);
    free(cpuinfo);
    if (is_bare)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(hypervisor_signs); i++)
        if (file_mentions(root, hypervisor_signs[i].file, hypervisor_signs[i].text))
            return hypervisor_signs[i].name;
    return is_virtual ? "unidentified" : NULL;
}

static char *cpu_model(const char *root)
{
    char *cpuinfo = kernel_head("%s/proc/cpuinfo", root);
    char *model = kernel_field_copy(cpuinfo, "model name");
    char *maker = kernel_field_copy(cpuinfo, "CPU implementer");
    char *part = kernel_field_copy(cpuinfo, "CPU part");

    if (!model && maker && part)
        model = text_format("Arm implementer %s, part %s", maker, part);
    free(maker);
    free(part);
    free(cpuinfo);
    return model;
}

static char *operating_system(const char *root)
{
    char *release = kernel_text("%s/etc/os-release", root);
    char *name = kernel_field_copy(release, "PRETTY_NAME");

    free(release);
    if (name && name[0] == '"') {
        char *bare = text_format("%.*s", (int)strcspn(name + 1, "\""), name + 1);

        free(name);
        return bare;
    }
    return name;
}

static char *product(const char *root)
{
    char *vendor = kernel_line("%s/" DMI_VENDOR, root);
    char *name = kernel_line("%s/" DMI_PRODUCT, root);

    if (!vendor)
        return name;
    if (name)
        text_append(&vendor, " %s", name);
    free(name);
    return vendor;
}

void machine_describe(const char *root, struct machine *machine)
{
    struct utsname names = { 0 };

    uname(&names);
    *machine = (struct machine){
        .host_name = text_copy(names.nodename),
        .operating_system = operating_system(root),
        .kernel = text_copy(names.release),
        .architecture = text_copy(names.machine),
        .product = product(root),
        .cpu_model = cpu_model(root),
        .governor = kernel_line("%s/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", root),
        .hypervisor = machine_hypervisor(root),
        .memory_bytes = counters_read_field(root, "meminfo", "MemTotal", 0) * KIB,
        .page_bytes = (uint64_t)sysconf(_SC_PAGESIZE),
    };
}

void machine_free(struct machine *machine)
{
    free(machine->host_name);
    free(machine->operating_system);
    free(machine->kernel);
    free(machine->architecture);
    free(machine->product);
    free(machine->cpu_model);
    free(machine->governor);
    *machine = (struct machine){ 0 };
}
