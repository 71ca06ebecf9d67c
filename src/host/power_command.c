#include "host/power_command.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"

#define DIGITS "0123456789"
#define BLANKS " \t\r"

/* The supervisor puts lines of its own among the command's: this byte, and then "start" or the
 * status in two letters from A. */
#define MARK "\036"

/* Lines that come closer together than this were not measured one after another. */
#define TOGETHER_NS (20 * NS_PER_MS)

/* A meter that goes on printing is told from one of several supplies by equal groups of lines, with
 * pauses between them. A stall of the machine makes one such group, but not four in a row. */
#define PAUSE_NS (50 * NS_PER_MS)
enum { MOST_SUPPLIES = 16, TELLING_GROUPS = 4 };

enum { LINE_BYTES = 256, PIPE_BYTES = 65536 };

struct power_command {
    pid_t supervisor;
    int lifeline_fd, out_fd, err_fd;
    char line[LINE_BYTES]; /* so far; the rest of a long one is dropped */
    size_t line_bytes;
    char complaint[LINE_BYTES]; /* the latest line on its standard error */
    size_t complaint_bytes;
    uint64_t since_ns; /* its last start or reading */
    uint64_t first_ns; /* these two are of the readings since its last start */
    size_t count;
    uint64_t group_ns; /* when the lines since the last pause began */
    size_t group_lines, last_group_lines, like_groups;
};

uint64_t power_period_ns(uint64_t duration_ns, uint64_t elapsed_ns)
{
    uint64_t window_ns = duration_ns == TIME_NEVER ? elapsed_ns : duration_ns;

    return min_u64(max_u64(window_ns / 10, 100 * NS_PER_MS), NS_PER_S);
}

/* The supervisor. It is forked from a process with threads, so it keeps to system calls. Its
 * standard input is a pipe that ends when diskspd does. */

static _Noreturn void become_command(const char *text)
{
    sigset_t none;

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) == STDIN_FILENO)
        execl("/bin/sh", "sh", "-c", text, (char *)NULL);
    _exit(127);
}

/* Those that have left the command's process group, as under timeout(1), become children of the
 * supervisor when their parents end. */
static void signal_children(int number)
{
    char list[4096];
    int fd = open("/proc/thread-self/children", O_RDONLY);
    ssize_t bytes = read(fd, list, sizeof list);
    pid_t child = 0;

    close(fd);
    for (ssize_t i = 0; i < bytes; i++) {
        if (list[i] == ' ' && child > 0)
            kill(child, number);
        child = list[i] == ' ' ? 0 : 10 * child + (list[i] - '0');
    }
}

/* SIGTERM comes first, so that a client can log out of its BMC, and sudo can pass it on. */
static void end_family(pid_t group)
{
    enum { STEP_MS = 5, POLITE_STEPS = 40, STEPS = 160 };

    for (int step = 0; step < STEPS; step++) {
        pid_t reaped;

        while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        if (reaped < 0)
            return;
        if (step == 0 || step == POLITE_STEPS)
            kill(-group, step ? SIGKILL : SIGTERM);
        signal_children(step < POLITE_STEPS ? SIGTERM : SIGKILL);
        poll(NULL, 0, STEP_MS);
    }
}

/* As a shell gives it; -1 if diskspd let go first. */
static int await_status(pid_t child, int signal_fd)
{
    struct pollfd watched[] = { { STDIN_FILENO, POLLIN, 0 }, { signal_fd, POLLIN, 0 } };
    struct signalfd_siginfo unused;
    int how = 0;

    for (pid_t reaped; (reaped = waitpid(-1, &how, WNOHANG)) != child;)
        if (reaped <= 0 && (poll(watched, COUNT_OF(watched), -1) < 0 || watched[0].revents ||
                            read(signal_fd, &unused, sizeof unused) < 0))
            return -1;
    return WIFEXITED(how) ? WEXITSTATUS(how) : STATUS_SIGNAL + WTERMSIG(how);
}

static bool tell(const char *line)
{
    return write(STDOUT_FILENO, line, strlen(line)) > 0;
}

static _Noreturn void supervise(const char *text, uint64_t duration_ns, const int fds[3])
{
    sigset_t signals;

    setsid();
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "power-meter");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int fd = 0; fd < 3; fd++)
        if (fds[fd] == fd ? fcntl(fd, F_SETFD, 0) < 0 : dup2(fds[fd], fd) < 0)
            _exit(1);
    closefrom(STDERR_FILENO + 1);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);

    int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);

    uint64_t began_ns = clock_now_ns();

    while (signal_fd >= 0 && tell(MARK "start\n")) {
        uint64_t next_ns = clock_now_ns() + power_period_ns(duration_ns, clock_now_ns() - began_ns);
        pid_t child = _Fork();

        if (child == 0)
            become_command(text);
        if (child < 0)
            break;

        int status = await_status(child, signal_fd);
        const char line[] = { '\n', *MARK, (char)('A' + status / 16), (char)('A' + status % 16),
                              '\n', '\0' };

        end_family(child);
        if (status < 0 || !tell(line) || status > 0 ||
            poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1,
                 (int)(counter_change(clock_now_ns(), next_ns) / NS_PER_MS)) != 0)
            break;
    }
    _exit(0);
}

struct power_command *power_command_start(const char *text, uint64_t duration_ns, struct error *err)
{
    int lifeline[2] = { -1, -1 }, out[2] = { -1, -1 }, errors[2] = { -1, -1 };
    bool has_pipes = pipe2(lifeline, O_CLOEXEC) == 0 && pipe2(out, O_CLOEXEC) == 0 &&
                     pipe2(errors, O_CLOEXEC) == 0;
    struct power_command *command = memory_zeroed(1, sizeof *command);

    command->supervisor = has_pipes ? fork() : -1;
    if (command->supervisor == 0)
        supervise(text, duration_ns, (const int[]){ lifeline[0], out[1], errors[1] });
    if (command->supervisor < 0)
        error_note_system(err, errno, "cannot be started");
    close(lifeline[0]);
    close(out[1]);
    close(errors[1]);
    command->lifeline_fd = lifeline[1];
    command->out_fd = out[0];
    command->err_fd = errors[0];
    if (command->supervisor > 0)
        return command;
    power_command_stop(command);
    return NULL;
}

void power_command_stop(struct power_command *command)
{
    if (!command)
        return;
    close(command->lifeline_fd);
    close(command->out_fd);
    close(command->err_fd);
    for (int ms = 0;
         ms < 1000 && command->supervisor > 0 && waitpid(command->supervisor, NULL, WNOHANG) == 0;
         ms++)
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    free(command);
}

/* What it prints. */

/* Watts in the unit that the text starts with. Any other word is a remark. */
static double unit_watts(const char *text, bool is_attached)
{
    static const struct {
        const char *name;
        double watts;
    } units[] = {
        { "W", 1 },           { "watt", 1 },          { "watts", 1 },         { "kW", 1e3 },
        { "mW", 1e-3 },       { "uW", 1e-6 },         { "\u00b5W", 1e-6 },    { "\u03bcW", 1e-6 },
        { "kilowatts", 1e3 }, { "milliwatts", 1e-3 }, { "microwatts", 1e-6 }, { "Wh", NAN },
        { "kWh", NAN },       { "mWh", NAN },         { "J", NAN },           { "V", NAN },
        { "mV", NAN },        { "volts", NAN },       { "A", NAN },           { "mA", NAN },
        { "amps", NAN },      { "VA", NAN },          { "%", NAN },           { "kVA", NAN },
        { "BTU", NAN },       { "C", NAN },           { "\u00b0C", NAN },     { "degrees", NAN },
        { "Hz", NAN },
    };
    size_t length = strcspn(text, BLANKS ",;./)]");

    if (text_starts_with(text, "MW"))
        return NAN;

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strlen(units[i].name) == length && strncasecmp(text, units[i].name, length) == 0)
            return units[i].watts;
    return is_attached && length > 0 ? NAN : 1;
}

double power_command_parse(const char *line)
{
    char number[LINE_BYTES], *rest;

    snprintf(number, sizeof number, "%s", line + strspn(line, BLANKS "+"));

    char *mark = number + strspn(number, DIGITS);
    size_t decimals = *mark ? strspn(mark + 1, DIGITS) : 0;
    bool may_be_thousands = (*mark == ',' || *mark == ' ') && decimals == 3 && *number != '0';

    if (may_be_thousands || (mark == number && *mark != '.') || tolower(*mark) == 'x')
        return NAN;
    if (*mark == ',' && decimals > 0)
        *mark = '.';

    double value = strtod(number, &rest);

    if ((*rest == '.' || (*rest == ',' && rest - mark == 4)) && isdigit((unsigned char)rest[1]))
        return NAN;
    value *= unit_watts(rest + strspn(rest, BLANKS ",(["), *rest && !strchr(BLANKS ",([", *rest));
    return value >= POWER_LEAST_WATTS && value <= POWER_MOST_WATTS ? value : NAN;
}

/* The mean of two power supplies would be half of what the machine draws. */
static bool refuse_supplies(struct error *err)
{
    return error_set(err,
                     "printed several readings at once; print their sum if they are of several "
                     "supplies, or else flush each line");
}

static bool take_exit(const struct power_command *command, int status, struct error *err)
{
    if (status != 0)
        return error_set(err, "ended with status %d%s%s", status, *command->complaint ? ": " : "",
                         command->complaint);
    if (command->count == 0)
        return error_set(err, "ended without a reading%s%s", *command->complaint ? ": " : "",
                         command->complaint);
    return command->count == 1 || command->since_ns - command->first_ns >= TOGETHER_NS ||
           refuse_supplies(err);
}

/* False once the lines are known to come in groups. */
static bool count_in_group(struct power_command *command, uint64_t now_ns)
{
    if (now_ns - command->since_ns >= PAUSE_NS) {
        bool is_group = command->group_lines > 1 && command->group_lines <= MOST_SUPPLIES &&
                        command->since_ns - command->group_ns < TOGETHER_NS;

        if (!is_group || command->group_lines != command->last_group_lines)
            command->like_groups = 0;
        command->like_groups += is_group;
        command->last_group_lines = command->group_lines;
        command->group_lines = 0;
    }
    if (command->group_lines++ == 0)
        command->group_ns = now_ns;
    return command->like_groups < TELLING_GROUPS;
}

/* Adds the line's watts to the reading, and counts it. */
static bool take_line(struct power_command *command, uint64_t now_ns, struct power_reading *reading,
                      size_t *count, struct error *err)
{
    char *line = command->line;

    line[command->line_bytes] = '\0';
    command->line_bytes = 0;
    if (!line[strspn(line, BLANKS)])
        return true;
    if (strcmp(line, MARK "start") == 0) {
        command->since_ns = now_ns;
        command->count = command->group_lines = 0;
        return true;
    }
    if (*line == *MARK && strlen(line) == 3)
        return take_exit(command, 16 * (line[1] - 'A') + line[2] - 'A', err);

    double watts = power_command_parse(line);

    if (isnan(watts))
        return error_set(err,
                         "printed \"%.60s\", but each line must start with watts from 0.001 to "
                         "100000, without a mark between the thousands",
                         line);
    if (!count_in_group(command, now_ns))
        return refuse_supplies(err);
    if ((*count)++ == 0)
        reading->since_ns = command->since_ns;
    if (command->count++ == 0)
        command->first_ns = now_ns;
    reading->watts += (watts - reading->watts) / (double)*count;
    reading->at_ns = command->since_ns = now_ns;
    return true;
}

/* A line may come in pieces, as the shell's own messages do. */
static void read_complaint(struct power_command *command)
{
    char bytes[PIPE_BYTES];
    ssize_t got = poll(&(struct pollfd){ command->err_fd, POLLIN, 0 }, 1, 0) > 0
                      ? read(command->err_fd, bytes, sizeof bytes)
                      : 0;

    for (ssize_t i = 0; i < got; i++) {
        if (bytes[i] == '\n') {
            command->complaint_bytes = 0;
        } else if (command->complaint_bytes + 1 < LINE_BYTES) {
            command->complaint[command->complaint_bytes++] = bytes[i];
            command->complaint[command->complaint_bytes] = '\0';
        }
    }
}

bool power_command_read(struct power_command *command, struct power_reading *reading,
                        struct error *err)
{
    struct pollfd watched[] = { { command->out_fd, POLLIN, 0 }, { command->err_fd, POLLIN, 0 } };
    char bytes[PIPE_BYTES];
    ssize_t got = 0;
    size_t count = 0;

    *reading = (struct power_reading){ 0 };
    if (poll(watched, COUNT_OF(watched), 100) <= 0)
        return true;
    if (watched[0].revents && (got = read(command->out_fd, bytes, sizeof bytes)) <= 0)
        return error_set(err, "could not be kept running");
    /* Only now, so that it holds all that the command said before its status. */
    read_complaint(command);

    uint64_t now_ns = clock_now_ns();

    for (ssize_t i = 0; i < got; i++) {
        if (bytes[i] == '\n' || bytes[i] == '\r') {
            if (!take_line(command, now_ns, reading, &count, err))
                return false;
        } else if (command->line_bytes + 1 < LINE_BYTES) {
            command->line[command->line_bytes++] = (char)(bytes[i] ? bytes[i] : '?');
        }
    }
    return true;
}
