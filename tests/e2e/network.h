/* Networks for tests of programs that listen on every interface, as mpirun does. */
#pragma once
#include <stdbool.h>

/* Moves the test into a network namespace of its own that has only loopback. Skips without root. */
void network_isolate(void);

/* The same, with mpirun set up to run as root on few cores. `mpirun` and `diskspd-mpi` are those of
 * Open MPI, or with TEST_MPI=mpich those of MPICH. Skips without them. */
void network_isolate_for_mpi(void);
bool network_uses_mpich(void);

/* After that: makes "hosts" named node1, node2... at 10.77.0.1, .2..., each a network namespace
 * joined to the test's by a bridge. Gives the options with which mpirun starts a rank on each and
 * has them talk over TCP. */
const char *network_add_hosts(int count);
