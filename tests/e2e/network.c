#include "e2e/network.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/shell.h"

void network_isolate(void)
{
    skip_unless_root();
    skip_unless_installed("ip");
    if (unshare(CLONE_NEWNET) != 0)
        test_skip("cannot make a network namespace: %s", strerror(errno));
    shell_ok("ip link set lo up");
}

bool network_uses_mpich(void)
{
    const char *name = getenv("TEST_MPI");

    return name && strcmp(name, "mpich") == 0;
}

/* Puts one MPI's launcher, and the program built against it, on the path under their plain names.
 * Debian tells the launchers apart by a suffix. */
static void choose_mpi(const char *name, const char *package, const char *version_mark)
{
    const char *program = build_path(test_format("diskspd-mpi.%s", package));
    struct ran launcher = shell("for each in mpirun.%s mpirun; do $each --version | grep -q '%s' "
                                "&& command -v $each && break; done",
                                name, version_mark);

    if (launcher.status != 0)
        test_skip("the mpirun of %s is not installed", name);
    if (access(program, X_OK) != 0)
        test_skip("diskspd-mpi is not built for %s", name);
    shell_ok("mkdir .mpi && ln -s '%s' .mpi/diskspd-mpi", program);
    /* A launcher looks for its helpers beside the name that it was called by. */
    write_text(".mpi/mpirun", test_format("#!/bin/sh\nexec '%.*s' \"$@\"\n",
                                          (int)strcspn(launcher.out, "\n"), launcher.out));
    shell_ok("chmod +x .mpi/mpirun");
    setenv("PATH", test_format("%s:%s", scratch_path(".mpi"), getenv("PATH")), 1);
}

void network_isolate_for_mpi(void)
{
    const char *sanitizer = getenv("ASAN_OPTIONS");

    network_isolate();
    if (network_uses_mpich())
        choose_mpi("mpich", "mpich", "HYDRA");
    else
        choose_mpi("openmpi", "ompi-c", "Open");
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 1);
    setenv("OMPI_MCA_hwloc_base_binding_policy", "none", 1);
    /* Looking for fast interconnects takes longer than the tests. */
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self,vader,tcp", 1);
    /* After any status but 0, mpirun would wait twice for a second. */
    setenv("OMPI_MCA_odls_base_sigkill_timeout", "0", 1);
    /* What a killed mpirun leaves behind goes with the scratch folder. */
    setenv("OMPI_MCA_orte_tmpdir_base", scratch_path("."), 1);
    setenv("OMPI_MCA_btl_vader_backing_directory", scratch_path("."), 1);
    /* Open MPI does not free what it allocates, and unloads the code that would name it. */
    setenv("ASAN_OPTIONS", test_format("%s:detect_leaks=0", sanitizer ? sanitizer : ""), 1);
}

static void add_host(int number)
{
    struct job holder = job_start(
        "exec unshare --net --uts sh -c 'hostname node%d && echo ready && exec sleep 600'", number);

    wait_until(strstr(job_out(holder), "ready"));
    write_text(test_format("10.77.0.%d.pid", number), test_format("%d", holder.pid));
    shell_ok("ip link add to%d type veth peer name eth0 netns %d && ip link set to%d master hub up",
             number, holder.pid, number);
    shell_ok("nsenter -t %d --net sh -c 'ip link set lo up && ip link set eth0 up && "
             "ip address add 10.77.0.%d/24 dev eth0'",
             holder.pid, number);
}

const char *network_add_hosts(int count)
{
    char *hosts = NULL;

    if (shell("ip link add hub type bridge && ip link add probe type veth").status != 0)
        test_skip("this kernel has no bridge or no veth devices");
    shell_ok("ip address add 10.77.0.254/24 dev hub && ip link set hub up");
    for (int number = 1; number <= count; number++) {
        add_host(number);
        text_append(&hosts, "%s10.77.0.%d", hosts ? "," : "", number);
    }
    /* Stands in for ssh. */
    write_text("enter",
               test_format("#!/bin/sh\n[ \"$1\" = -x ] && shift\npid=$(cat \"%s/$1.pid\")\nshift\n"
                           "exec nsenter -t \"$pid\" --net --uts sh -c \"$*\"\n",
                           scratch_path(".")));
    shell_ok("chmod +x enter");
    if (network_uses_mpich())
        return test_format("-hosts %s -n %d -launcher ssh -launcher-exec %s "
                           "-localhost 10.77.0.254 -genv UCX_TLS tcp,self",
                           (char *)test_keep(hosts), count, scratch_path("enter"));
    return test_format("--host %s --mca plm_rsh_agent %s --mca plm_rsh_no_tree_spawn 1 "
                       "--mca btl self,tcp",
                       (char *)test_keep(hosts), scratch_path("enter"));
}
