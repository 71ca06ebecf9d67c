/* A real Samba server on the test's own loopback, mounted through FUSE. */
#include <stdlib.h>
#include <unistd.h>

#include "e2e/network.h"
#include "support/shell.h"
#include "support/xpath.h"

static void start_server(void)
{
    const char *state = scratch_path("state");

    shell_ok("mkdir state exported");
    write_text("smb.conf",
               test_format("[global]\ninterfaces = lo\nbind interfaces only = yes\n"
                           "map to guest = Bad User\nguest account = root\nload printers = no\n"
                           "disable netbios = yes\nlog file = %s/log\nprivate dir = %s\n"
                           "lock directory = %s\nstate directory = %s\ncache directory = %s\n"
                           "pid directory = %s\nncalrpc dir = %s/rpc\n"
                           "[bench]\npath = %s\nguest ok = yes\nread only = no\n",
                           state, state, state, state, state, state, state,
                           scratch_path("exported")));
    job_start("exec smbd --foreground --configfile=smb.conf --log-basename=%s", state);
    wait_until(strstr(shell_ok("ss -ltn").out, "127.0.0.1:445"));
}

/* The share is then net/127.0.0.1/bench. */
static void mount_share(void)
{
    skip_unless_installed("smbd");
    skip_unless_installed("smbnetfs");
    if (access("/dev/fuse", R_OK | W_OK) != 0)
        test_skip("FUSE cannot be used");
    network_isolate();
    start_server();
    shell_ok("mkdir net .smb && touch .smb/smb.conf");
    write_text(".smb/smbnetfs.conf", "smb_query_browsers \"false\"\n");
    job_start("HOME=\"$PWD\" exec smbnetfs -f -o direct_io \"$PWD/net\"");
    wait_until(shell("ls net/127.0.0.1/bench").status == 0);
}

TEST(a_profile_runs_on_a_share_and_names_it)
{
    mount_share();

    const char *xml = shell_ok("diskspd -X \"$SOURCE_ROOT/profiles/quick.xml\" -Rxml "
                               "--set FileSize=4M --set Duration=0.3 --set Warmup=0 "
                               "net/127.0.0.1/bench/t.dat")
                          .out;
    assert_valid(xml, "schema/results.xsd");
    ck_assert_double_gt(xpath_metric(xml, "read.ios"), 0);
    ck_assert_double_gt(xpath_metric(xml, "write.ios"), 0);
    ck_assert_int_ge(xpath_count(xml, "//Summary//*[@Server='127.0.0.1'][@Share='bench']"), 1);
    ck_assert_str_eq(shell_ok("stat -c %%s exported/t.dat").out, "4194304\n");
}

TEST(a_unc_path_reaches_the_servers_file_past_the_local_cache)
{
    mount_share();
    shell_ok("head -c 1M /dev/zero >exported/t.dat");

    const char *xml = shell_ok("diskspd -Rxml -Sr -b64K -w100 --set Passes=1 --set Verify=true "
                               "'\\\\127.0.0.1\\bench\\t.dat'")
                          .out;
    ck_assert_double_eq(xpath_metric(xml, "write.bytes"), MIB);
    ck_assert_double_eq(xpath_number(xml, "//Load/@VerifiedBytes"), MIB);
    shell_ok("test $(tr -d '\\000' <exported/t.dat | wc -c) -gt 900000");
}
