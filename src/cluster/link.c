#include "cluster/link.h"

#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "run/stop.h"

enum { TAG_MESSAGE, TAG_PULSE, TAG_POST };
enum pulse { PULSE_ALIVE, PULSE_STOP, PULSE_LAST, PULSE_ASK };

#define FIRST_NAP_NS (20 * NS_PER_US)
#define LONGEST_NAP_NS NS_PER_MS
#define TICK_NS (50 * NS_PER_MS)
#define ATTEND_NS (100 * NS_PER_MS)
#define LEAVING_NS (250 * NS_PER_MS)

/* Silence is counted in ticks, not read off a clock, so that a job survives being suspended. After
 * a signal a rank is given up sooner: mpirun, having lost a rank, kills the rest a second later. */
enum { TICKS_PER_PULSE = 20, PATIENCE_TICKS = 300, SIGNALLED_PATIENCE_TICKS = 12 };

enum { MOST_POSTS_PER_PEER = 16 };

struct peer {
    unsigned silent_ticks;
    atomic_bool lost;
    bool has_sent_all; /* its last pulse has been received */
};

struct packet {
    uint64_t kind;
    uint64_t words[LINK_WORDS];
    char text[]; /* sent without its NUL */
};

/* On its way, or on rank 0 waiting to be taken. */
struct post {
    int peer;
    MPI_Request request;
    struct packet *packet;
    int done;
    struct post *next;
};

static struct {
    int rank, rank_count;
    int first_peer, end_peer;
    struct peer *peers;   /* by rank */
    pthread_mutex_t lock; /* around every MPI call */
    pthread_t watcher;
    atomic_bool watching;
    atomic_bool stopping;
    bool broken;
    struct packet *received; /* the last one */

    struct post *posts, **posts_end; /* the oldest first; the lock covers these three */
    int post_count;
    struct packet *taken; /* the last post */
    _Atomic uint64_t times_asked;
    void (*attend)(void *context);
    void *attend_context;
    uint64_t attended_ns;
} star = { .lock = PTHREAD_MUTEX_INITIALIZER, .posts_end = &star.posts };

uint32_t link_rank(void)
{
    return (uint32_t)star.rank;
}

uint32_t link_rank_count(void)
{
    return (uint32_t)star.rank_count;
}

bool link_is_whole(void)
{
    return !star.broken;
}

void link_stop_all(void)
{
    star.stopping = true;
}

/* The analyser wants an MPI_Wait for every request, and that call is the one that spins. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */

static void send_pulses(enum pulse pulse)
{
    static const char payloads[] = { PULSE_ALIVE, PULSE_STOP, PULSE_LAST, PULSE_ASK };

    for (int peer = star.first_peer; peer < star.end_peer; peer++) {
        MPI_Request request;

        if (!star.peers[peer].lost && MPI_Isend(&payloads[pulse], 1, MPI_CHAR, peer, TAG_PULSE,
                                                MPI_COMM_WORLD, &request) == MPI_SUCCESS)
            MPI_Request_free(&request);
    }
}

/* A probe that finds nothing is what makes MPI look at the network, so it is made twice. */
static bool probe(int peer, int tag, MPI_Status *status)
{
    int found = 0;

    for (int attempt = 0; attempt < 2 && !found; attempt++)
        if (MPI_Iprobe(peer, tag, MPI_COMM_WORLD, &found, status) != MPI_SUCCESS)
            return false;
    return found != 0;
}

static void stop_here_too(void)
{
    star.stopping = true;
    stop_request();
}

static void take_pulses(void)
{
    MPI_Status status;
    char pulse = PULSE_ALIVE;

    while (probe(MPI_ANY_SOURCE, TAG_PULSE, &status) &&
           MPI_Recv(&pulse, 1, MPI_CHAR, status.MPI_SOURCE, TAG_PULSE, MPI_COMM_WORLD,
                    MPI_STATUS_IGNORE) == MPI_SUCCESS) {
        star.peers[status.MPI_SOURCE].silent_ticks = 0;
        star.peers[status.MPI_SOURCE].has_sent_all |= pulse == PULSE_LAST;
        star.times_asked += pulse == PULSE_ASK;
        if (pulse == PULSE_STOP)
            stop_here_too();
    }
}

static struct post *add_post(int peer, struct packet *packet)
{
    struct post *post =
        memory_copy(&(struct post){ peer, MPI_REQUEST_NULL, packet, false, NULL }, 1, sizeof *post);

    *star.posts_end = post;
    star.posts_end = &post->next;
    star.post_count++;
    return post;
}

/* Gives its packet. */
static struct packet *remove_post(struct post **at)
{
    struct post *post = *at;
    struct packet *packet = post->packet;

    *at = post->next;
    if (!*at)
        star.posts_end = at;
    star.post_count--;
    free(post);
    return packet;
}

/* Returns whether any is still on its way to or from a peer that is not lost. */
static bool carry_posts(void)
{
    bool under_way = false;
    MPI_Status status;

    while (star.rank == 0 && star.post_count < MOST_POSTS_PER_PEER * star.rank_count &&
           probe(MPI_ANY_SOURCE, TAG_POST, &status)) {
        int bytes = 0;

        MPI_Get_count(&status, MPI_CHAR, &bytes);

        struct post *post =
            add_post(status.MPI_SOURCE, memory_zeroed(sizeof(struct packet) + (size_t)bytes, 1));

        MPI_Irecv(post->packet, bytes, MPI_CHAR, post->peer, TAG_POST, MPI_COMM_WORLD,
                  &post->request);
    }
    for (struct post *post = star.posts; post; post = post->next) {
        if (!post->done && !star.peers[post->peer].lost &&
            MPI_Test(&post->request, &post->done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            star.peers[post->peer].lost = true;
        under_way |= !post->done && !star.peers[post->peer].lost;
    }
    while (star.rank != 0 && star.posts && star.posts->done)
        free(remove_post(&star.posts));
    return under_way;
}

static void count_silence(unsigned signalled_ticks)
{
    for (int i = star.first_peer; i < star.end_peer; i++) {
        struct peer *peer = &star.peers[i];

        peer->silent_ticks++;
        if (peer->silent_ticks > PATIENCE_TICKS ||
            min_u64(peer->silent_ticks, signalled_ticks) > SIGNALLED_PATIENCE_TICKS)
            peer->lost = true;
        if (peer->lost)
            stop_here_too();
    }
}

static void *watch(void *unused)
{
    unsigned signalled_ticks = 0;

    for (unsigned tick = 0; star.watching; tick++) {
        if (stop_signal() != 0) {
            signalled_ticks++;
            star.stopping = true;
        }
        pthread_mutex_lock(&star.lock);
        take_pulses();
        carry_posts();
        count_silence(signalled_ticks);
        if (star.stopping || tick % TICKS_PER_PULSE == 0)
            send_pulses(star.stopping ? PULSE_STOP : PULSE_ALIVE);
        pthread_mutex_unlock(&star.lock);
        clock_sleep_until(clock_now_ns() + TICK_NS);
    }
    return unused;
}

/* Starts short, so that an answer that comes at once is seen at once. False if the peer is lost. */
static bool nap(int peer, uint64_t *nap_ns)
{
    *nap_ns = *nap_ns ? min_u64(*nap_ns * 2, LONGEST_NAP_NS) : FIRST_NAP_NS;
    clock_sleep_until(clock_now_ns() + *nap_ns);
    if (star.attend && clock_now_ns() - star.attended_ns >= ATTEND_NS) {
        star.attend(star.attend_context);
        star.attended_ns = clock_now_ns();
    }
    return !star.peers[peer].lost;
}

static bool await(int peer, MPI_Request *request)
{
    uint64_t nap_ns = 0;
    int done = 0;
    int failure = MPI_SUCCESS;

    do {
        pthread_mutex_lock(&star.lock);
        failure = MPI_Test(request, &done, MPI_STATUS_IGNORE);
        pthread_mutex_unlock(&star.lock);
    } while (!failure && !done && nap(peer, &nap_ns));
    return !failure && done;
}

static bool give_up_on(int peer)
{
    star.peers[peer].lost = true;
    star.broken = true;
    return false;
}

/* MPI may use the buffer of a transfer that never finished at any time, so it is never freed. */
static bool transfer(int peer, bool sending, void *buffer, int bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;

    pthread_mutex_lock(&star.lock);
    int failure =
        sending ? MPI_Isend(buffer, bytes, MPI_CHAR, peer, TAG_MESSAGE, MPI_COMM_WORLD, &request)
                : MPI_Irecv(buffer, bytes, MPI_CHAR, peer, TAG_MESSAGE, MPI_COMM_WORLD, &request);
    pthread_mutex_unlock(&star.lock);
    return (!failure && await(peer, &request)) || give_up_on(peer);
}

/* NULL if it is too long. */
static struct packet *pack(const struct message *message, int *bytes)
{
    const char *text = message->text ? message->text : "";
    size_t length = strlen(text);

    if (length > INT_MAX - sizeof(struct packet))
        return NULL;

    struct packet *packet = memory_zeroed(sizeof *packet + length + 1, 1);

    packet->kind = (uint64_t)message->kind;
    memcpy(packet->words, message->words, sizeof packet->words);
    memcpy(packet->text, text, length + 1);
    *bytes = (int)(sizeof *packet + length);
    return packet;
}

static struct message unpack(const struct packet *packet)
{
    struct message message = { .kind = (int)packet->kind, .text = packet->text };

    memcpy(message.words, packet->words, sizeof packet->words);
    return message;
}

/* A synchronous send ends only once rank 0 has begun to receive, which tells how far behind it is.
 */
void link_post(const struct message *message)
{
    int bytes = 0;
    struct packet *packet = star.peers[0].lost ? NULL : pack(message, &bytes);

    if (!packet)
        return;
    pthread_mutex_lock(&star.lock);
    MPI_Issend(packet, bytes, MPI_CHAR, 0, TAG_POST, MPI_COMM_WORLD, &add_post(0, packet)->request);
    pthread_mutex_unlock(&star.lock);
}

void link_settle_posts(void)
{
    for (;; clock_sleep_until(clock_now_ns() + LONGEST_NAP_NS)) {
        pthread_mutex_lock(&star.lock);

        bool under_way = carry_posts();

        pthread_mutex_unlock(&star.lock);
        if (!under_way)
            return;
    }
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

bool link_is_congested(void)
{
    pthread_mutex_lock(&star.lock);

    bool is_congested = star.post_count >= MOST_POSTS_PER_PEER;

    pthread_mutex_unlock(&star.lock);
    return is_congested;
}

/* A short post can overtake a long one of the same peer. */
static bool follows_another(const struct post *post)
{
    const struct post *first = star.posts;

    while (first->peer != post->peer)
        first = first->next;
    return first != post;
}

bool link_take_post(uint32_t *peer, struct message *message)
{
    struct post **at = &star.posts;

    free(star.taken);
    star.taken = NULL;
    pthread_mutex_lock(&star.lock);
    while (*at && (!(*at)->done || follows_another(*at)))
        at = &(*at)->next;
    if (*at) {
        *peer = (uint32_t)(*at)->peer;
        star.taken = remove_post(at);
        *message = unpack(star.taken);
    }
    pthread_mutex_unlock(&star.lock);
    return star.taken != NULL;
}

void link_ask_all(void)
{
    pthread_mutex_lock(&star.lock);
    star.times_asked++;
    send_pulses(PULSE_ASK);
    pthread_mutex_unlock(&star.lock);
}

uint64_t link_times_asked(void)
{
    return star.times_asked;
}

void link_while_waiting(void (*attend)(void *context), void *context)
{
    star.attend = attend;
    star.attend_context = context;
}

bool link_send(uint32_t peer, const struct message *message)
{
    int bytes = 0;
    struct packet *packet = star.peers[peer].lost ? NULL : pack(message, &bytes);

    if (!packet)
        return give_up_on((int)peer);
    if (!transfer((int)peer, true, packet, bytes))
        return false;
    free(packet);
    return true;
}

/* Below 0 if the peer is lost first. */
static int await_message_bytes(int peer)
{
    uint64_t nap_ns = 0;
    int bytes = -1;

    do {
        MPI_Status status;

        pthread_mutex_lock(&star.lock);
        if (probe(peer, TAG_MESSAGE, &status))
            MPI_Get_count(&status, MPI_CHAR, &bytes);
        pthread_mutex_unlock(&star.lock);
    } while (bytes < 0 && nap(peer, &nap_ns));
    return bytes;
}

bool link_receive(uint32_t peer, struct message *message)
{
    int bytes = star.peers[peer].lost ? -1 : await_message_bytes((int)peer);

    if (bytes < (int)sizeof(struct packet))
        return give_up_on((int)peer);
    free(star.received);
    star.received = NULL;

    struct packet *packet = memory_zeroed((size_t)bytes + 1, 1);

    if (!transfer((int)peer, false, packet, bytes))
        return false;
    star.received = packet;
    *message = unpack(packet);
    return true;
}

static bool start_watcher(struct error *err)
{
    star.watching = true;

    int failure = thread_start(&star.watcher, watch, NULL, 0, NULL);

    star.watching = !failure;
    return !failure || error_system(err, failure, "cannot start a thread");
}

bool link_open(int *argc, char ***argv, struct error *err)
{
    int threading = MPI_THREAD_SINGLE;

    if (MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &threading) != MPI_SUCCESS)
        return error_set(err, "cannot start MPI");
    if (threading < MPI_THREAD_SERIALIZED)
        return error_set(err, "this MPI library does not support MPI_THREAD_SERIALIZED");
    /* By default MPI aborts, which would lose the results. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &star.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &star.rank_count);
    star.first_peer = star.rank == 0 ? 1 : 0;
    star.end_peer = star.rank == 0 ? star.rank_count : 1;
    star.peers = memory_zeroed((size_t)star.end_peer, sizeof *star.peers);
    return start_watcher(err);
}

void link_unwatch(void)
{
    if (atomic_exchange(&star.watching, false))
        pthread_join(star.watcher, NULL);
}

/* MPI_Finalize may only be called once every message has been received, and MPICH fails the job
 * otherwise. Pulses arrive in order, so none is left behind a peer's last one. */
static bool drain_pulses(void)
{
    uint64_t nap_ns = 0;
    uint64_t naps_left = PATIENCE_TICKS * TICK_NS / LONGEST_NAP_NS;

    if (star.rank != 0)
        send_pulses(PULSE_LAST);
    for (int peer = star.first_peer; peer < star.end_peer; peer++)
        for (take_pulses(); !star.peers[peer].has_sent_all; take_pulses())
            if (naps_left-- == 0 || !nap(peer, &nap_ns))
                return false;

    /* Over TCP, MPICH 4.0 waits in MPI_Finalize for ever if a peer has answered its closing
     * handshake from within an earlier call. So rank 0 speaks last, and then every rank gives the
     * others time to leave their last call. */
    if (star.rank == 0)
        send_pulses(PULSE_LAST);
    if (star.rank_count > 1)
        clock_sleep_until(clock_now_ns() + LEAVING_NS);
    return true;
}

void link_close(bool together)
{
    link_unwatch();
    if (together && drain_pulses())
        MPI_Finalize();
}
