/* What rank 0, the leader, and the other ranks, its followers, say to each other. The leader runs
 * the batch and passes on each call of its executor; a follower only makes that call on its own
 * executor. No message holds a reading of a clock, only lengths of time. */
#pragma once

#define MEASURES_MOST "measure"

enum call {
    CALL_HELLO,  /* follower: the text is its version, a space and its host's name */
    CALL_PLACE,  /* words: its number among the ranks on its host, and how many those are. The
                    text: the ranks whose files it prepares, each after a space */
    CALL_OPTION, /* words: an enum call_option, and for a protected path its role; text: the value
                  */
    CALL_ADMIT,  /* words: whether to describe the targets, the paths' hash; text: the profile */
    CALL_BEGIN,
    CALL_RUN, /* words: span, point, value and sequence. The text: MEASURES_MOST, or the most
                 that each target can do, each after a space */
    CALL_FINISH,
    CALL_ANSWER, /* follower, to the last four. Words: status, memory; text: error or description */
    CALL_WARNING, /* follower, any number of times before an answer or an arrival */
    CALL_ARRIVE,  /* follower, at a barrier. Words: whether it is ready, and its part of the sum */
    CALL_RELEASE, /* words: whether all are ready, the sum, and the nanoseconds left to wait */
    CALL_AGE,     /* the answer's first word: nanoseconds since the follower began to measure */
    CALL_OUTCOME, /* the answer's text: the packed outcome, which the follower then forgets */
    CALL_LEAVE,   /* words: whether every rank is there to leave MPI together */

    /* A follower's posts. Words: the number of the run, a place, and whether the load has stopped.
     * The text is a packed snapshot. */
    CALL_INTERVAL, /* the place is that of member_place_of */
    CALL_FIGURES,  /* the place is the number of the question that it answers */
};

enum call_option {
    OPTION_OVERWRITE,
    OPTION_OVERWRITE_VARIABLE,
    OPTION_PROTECTED,
    OPTION_DROP_CACHES,
    OPTION_RESUMES,
    OPTION_POWER_METER,
    OPTION_LIVE /* the second word is the interval in nanoseconds */
};
