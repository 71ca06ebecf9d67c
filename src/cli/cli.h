/* The whole program, for a main function to call once. */
#pragma once

#include "batch/executor.h"

/* Does what the command line asks and returns the exit status. Runs take place on `executor`, or on
 * this machine if that is NULL; its finish is always called. After a run that failed or hung this
 * does not return: it closes the results, finishes the executor and ends the process. */
int cli_main(int argc, char *argv[], const struct executor *executor);
