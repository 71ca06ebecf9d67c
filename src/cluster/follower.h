/* A rank other than 0. It reads no argument and no profile of its own, and reports nothing. Main
 * thread only. */
#pragma once

/* Obeys the leader until it says to leave or is lost, and returns the exit status. After a run that
 * failed or hung it ends the process instead. */
int follower_main(void);
