"""What a case's figures and verdict may be, from its profile and the disks' logs alone.

The log does not show the window, or when diskspd saw a reply. So every figure here is a pair of
bounds that hold however slow the machine is: the load began after its files were opened and before
its first request arrived, and a thread can be late with no more requests than it has slots. A case
must fail only if it breaks a limit at the bound that favours it. Times are in seconds.
"""
import itertools
import math
from collections import namedtuple
from statistics import fmean

from cases import BURST_PERIOD, MIB, THREAD_STRIDE

Request = namedtuple("Request", "arrival reply op offset length thread fault opened")

# Latencies are reported from a histogram that is within 0.4%, and rates are rounded.
ROUNDING = 1.01
# Longer than a thread takes to see a reply, where no count of slots can stand in for that.
NOTICE = 0.1


def parse_log(text):
    """Reads the output of `model-disk --print`."""
    requests = []
    for line in text.splitlines():
        arrival, reply, op, offset, length, thread, fault, opened = line.split()
        requests.append(Request(int(arrival) / 1e9, int(reply) / 1e9 or math.inf, op, int(offset),
                                int(length), int(thread), fault, int(opened) / 1e9))
    return requests


def is_op(request, op):
    return request.op == op if op else request.op in ("read", "write")


def moved_bytes(request):
    halved = request.fault == "short" and is_op(request, None)
    return request.length // 2 if halved else request.length


def quantile_of(name):
    return 1 if name == "max" else float(name[1:]) / 100


def least_statistic(name, sure, possible):
    """The least mean, percentile or maximum of `sure` together with any part of `possible`."""
    if not sure:
        return 0
    if name == "mean":
        total, count = sum(sure), len(sure)
        for value in sorted(possible):
            if value < total / count:
                total, count = total + value, count + 1
        return total / count
    sure_left = len(sure)
    merged = sorted([(value, 1) for value in sure] + [(value, 0) for value in possible])
    for rank, (value, is_sure) in enumerate(merged, 1):
        sure_left -= is_sure
        if rank >= quantile_of(name) * (rank + sure_left) - 1e-9:
            return value
    raise AssertionError("the last rank holds every sample")


def without_read_back(target, requests):
    """Passes move a known number of bytes, and a Rate never returns to an offset."""
    if target.scheduled and target.verify:
        written = [(r.offset, r.offset + r.length) for r in requests if r.op == "write"]
        requests = [r for r in requests if r.op != "read"
                    or not any(a < r.offset + r.length and r.offset < b for a, b in written)]
    if target.passes:
        left, kept = target.passes * target.range_bytes, []
        for request in requests:
            if left > 0 or request.op == "flush":
                kept.append(request)
            left -= request.length
        # Of the flushes after the last write, one is the read-back's.
        writes = sum(request.op == "write" for request in kept)
        owed = writes // target.flush_every if target.flush_every else 0
        extra = set([request for request in kept if request.op == "flush"][owed:])
        return [request for request in kept if request not in extra]
    return requests


class Run:
    """One run of the time span. `logs` holds each target's requests, by its name."""

    def __init__(self, case, logs, over):
        self.case = case
        self.whole_logs = logs
        self.logs = {t.name: without_read_back(t, logs[t.name]) for t in case.targets}
        firsts = [log[0] for log in logs.values() if log]
        self.origin = (max(r.opened for r in firsts), min(r.arrival for r in firsts))
        self.start = tuple(time + case.warmup for time in self.origin)
        self.end = tuple(time + case.duration for time in self.start)
        self.length = (case.duration, case.duration)
        with_passes = [t for t in case.targets if t.passes]
        if with_passes and all(self.passes_end(t) < self.end[1] for t in with_passes):
            self.end = (min(self.end[0], max(self.passes_end(t) for t in with_passes)),
                        min(self.end[1], over))
            self.length = (self.end[0] - self.start[1],
                           min(case.duration, self.end[1] - self.start[0]))

    def passes_end(self, target):
        """The reply that completed the target's Passes."""
        log = [r for r in self.logs[target.name] if r.op != "flush"]
        if sum(r.length for r in log) < target.passes * target.range_bytes:
            return math.inf
        return max(r.reply for r in log)

    def passes_cut_short(self, target):
        """Requests that are out when the window closes still finish the Passes, and are timed. Any
        more than the slots hold belong to a read-back."""
        after = sum(r.op != "flush" and r.arrival >= self.end[1] for r in self.logs[target.name])
        return self.passes_end(target) == math.inf or after > target.slots

    def scope(self, name):
        return [t for t in self.case.targets if name in (None, t.name)]

    def completed(self, target, op, weight=lambda request: 1):
        """The least and the most that can have completed in the window."""
        log = [r for r in self.logs[target.name] if is_op(r, op)]
        sure = sorted(weight(r) for r in log if self.start[1] <= r.reply < self.end[0])
        before = sorted(weight(r) for r in log if r.reply < self.start[0])
        return (sum(sure[:-target.slots]),
                sum(weight(r) for r in log if self.start[0] <= r.reply < self.end[1])
                + sum(before[-target.slots:]))

    def outstanding(self, target):
        """Bounds on the requests that were out when the window closed."""
        return (sum(is_op(r, None) and r.arrival < self.end[0] and r.reply >= self.end[1]
                    for r in self.logs[target.name]), target.slots)

    def rate(self, scope, op, name):
        """Bounds on iops or mibps. A target with Passes may be given its own length of time."""
        weight = (lambda r: moved_bytes(r) / MIB) if name == "mibps" else (lambda r: 1)
        least = most = 0
        for target in self.scope(scope):
            few, many = self.completed(target, op, weight)
            seconds = self.length[0]
            if target.passes:
                seconds = min(seconds, self.passes_end(target) - self.start[1])
            least += few / self.length[1]
            most += many / max(seconds, 1e-6)
        return least, most

    def closing_rate(self, scope, op, name, seconds):
        """The most that the rate can have been in these last seconds of the window."""
        return sum(moved_bytes(r) / MIB if name == "mibps" else 1
                   for target in self.scope(scope) for r in self.logs[target.name]
                   if is_op(r, op) and self.end[0] - seconds <= r.reply < self.end[1]) / seconds

    def schedule(self, target):
        """Pairs of the latest time after the origin at which a request can have been due, and the
        request, or None if it was never issued."""
        log = sorted((r for r in self.logs[target.name] if r.op != "flush"), key=lambda r: r.offset)
        for thread in range(target.threads):
            own = [r for r in log if r.offset // THREAD_STRIDE == thread]
            blocks = target.range_bytes // target.threads // min(target.sizes)
            for n in range(blocks) if target.passes else itertools.count():
                number = n * target.threads + thread
                if target.pace == "poisson":
                    # A sum of n + 1 exponential gaps exceeds this less than once in 10^7 times.
                    due = (n + 1 + 6 * math.sqrt(n + 1) + 18) * target.threads / target.rate
                else:
                    due = (number - number % (target.burst or 1)) / target.rate
                if n >= len(own) and due >= self.case.warmup + self.case.duration:
                    break
                yield due, own[n] if n < len(own) else None

    def waits(self, target, op, service):
        """The least latency of each request that the metrics must hold, and of those they may."""
        if not target.share(op):
            return [], []
        log = self.logs[target.name]
        sure, possible, unissued, due_at = [], [], [], {}
        if target.scheduled and op != "flush" and not service:
            for due, request in self.schedule(target):
                waited = self.end[0] - self.origin[1] - due
                if request:
                    due_at[request] = self.origin[1] + due
                if waited > 0 and (not request or request.arrival >= self.end[0]):
                    unissued.append((waited, request))
        flushes = [r for r in log if r.op == "flush"]
        kind = "write" if op == "commit" else op
        for request in (r for r in log if is_op(r, kind)):
            ended = request.reply
            if op == "commit" and ended < self.end[0]:
                ended = min((r.reply for r in flushes if r.arrival >= ended), default=ended)
            wait = ended - min(request.arrival, due_at.get(request, math.inf))
            if request.reply >= self.start[1] and request.arrival < self.end[0]:
                sure.append(wait)
            elif request.reply >= self.start[0] and request.arrival < self.end[1]:
                possible.append(0)
        sure += [wait for wait, request in unissued if request and is_op(request, kind)]
        # Which operation a request would have been is not known, but their shares are.
        unknown = sorted(wait for wait, request in unissued if not request)
        share = target.share(op)
        expected = len(unknown) * share
        fewest = max(0, int(expected - 5 * math.sqrt(expected * (1 - share))))
        sure += unknown[:fewest]
        possible += unknown[fewest:]
        # Requests that straddle an end of the window out of the disk's sight, or whose due time
        # the log cannot show.
        unseen = target.slots * (2 if self.case.warmup else 1) + target.users
        if target.scheduled:
            unseen += target.rate * (self.end[1] - self.end[0]) + target.burst + 1
        if target.pace == "poisson":
            due = target.rate * (self.case.warmup + self.case.duration)
            issued = sum(r.op != "flush" and r.arrival < self.end[0] for r in log)
            unseen += max(0, due + 6 * math.sqrt(due) - issued - len(unissued))
        return sure, possible + [0] * int(unseen)

    def least_latency_ms(self, scope, op, name, service=False):
        """Also gives the most samples that the figure can rest on."""
        sure, possible = [], []
        for target in self.scope(scope):
            own_sure, own_possible = self.waits(target, op, service)
            sure += own_sure
            possible += own_possible
        least = 1000 * least_statistic(name, sure, possible)
        if op == "commit" and name == "max":
            least = max([least] + [self.longest_part_ms(t) for t in self.scope(scope)
                                   if t.flush_every])
        return least, len(sure) + len(possible)

    def longest_part_ms(self, target):
        """A commit takes at least as long as its flush, and as each write that the flush covers.
        That holds too for the last writes, which no flush follows."""
        return max(self.least_latency_ms(target.name, op, "max", True)[0]
                   for op in ("flush", "write"))

    def lost_for_good(self, target):
        """Whether a write went astray that no other write could hide or excuse."""
        writes = [r for r in self.whole_logs[target.name] if r.op == "write"]
        return any(
            not any(other is not lost and other.reply > lost.arrival - NOTICE
                    and other.offset < lost.offset + lost.length
                    and lost.offset < other.offset + other.length for other in writes)
            for lost in writes if lost.fault in ("lose", "corrupt")
            or (lost.fault == "misplace" and lost.offset > 0))

    def defects(self, stopped):
        """Why this run cannot pass, whatever the limits are."""
        if stopped and min(stopped[1], self.end[0]) - max(stopped[0], self.start[1]) > NOTICE:
            yield "stopped", f"SIGSTOP for {stopped[1] - stopped[0]:.2f} s"
        for target in self.case.targets:
            log = self.logs[target.name]
            if any(r.fault in ("error", "empty") for r in log):
                yield "error", f"a request to {target.name} failed"
            elif target.verify and self.lost_for_good(target):
                yield "lost write", f"{target.name} lost a write"
            elif not any(self.start[0] - NOTICE <= r.reply < self.end[1] for r in log):
                yield "no I/O", f"{target.name} completed nothing in the window"
            elif target.passes and self.passes_cut_short(target):
                yield "unfinished Passes", f"{target.name} did not finish its Passes"


def split_runs(case, logs, main_thread, exited):
    """Each run opens its targets afresh. What the main thread does is not part of the load."""
    merged = sorted((r, name) for name, log in logs.items() for r in log if r.thread != main_thread)
    groups, began = [], -math.inf
    for request, name in merged:
        if request.opened > began:
            groups.append((request.opened, {t.name: [] for t in case.targets}))
            began = request.arrival
        groups[-1][1][name].append(request)
    overs = [opened for opened, _ in groups[1:]] + [exited]
    return [Run(case, group, over) for (_, group), over in zip(groups, overs)]


def ends_too_slowly(runs, limit):
    """Whether a fault kept the rate far below the limit for the last quarter of the window, or
    of a second if that is longer, and to its very end. Passes fall silent on purpose."""
    # Both stretches hold a whole number of bursts.
    stretch = math.ceil(max(runs[0].case.duration, 1) / 4 / BURST_PERIOD) * BURST_PERIOD
    scope = runs[0].scope(limit.target)
    per_request = max(max(t.sizes) for t in scope) / MIB if limit.name == "mibps" else 1
    if (any(t.passes for t in runs[0].case.targets)
            or limit.value / per_request * stretch < 20):
        return None
    if not any(r.fault in ("stall", "slow") and r.reply >= run.end[0] - 0.02
               for run in runs for t in scope for r in run.logs[t.name]):
        return None
    closing = max(fmean(run.closing_rate(limit.target, limit.op, limit.name, last) for run in runs)
                  for last in (stretch, BURST_PERIOD))
    return closing < 0.6 * limit.value and f"the window ends at {closing:.4g}"


def breaches(runs, limit):
    """A limit on the maximum binds every run, and any other the mean of the runs."""
    if limit.is_rate:
        most = fmean(run.rate(limit.target, limit.op, limit.name)[1] for run in runs)
        if most * ROUNDING < limit.value:
            yield "rate", f"{limit}: at most {most:.4g}"
        elif ending := ends_too_slowly(runs, limit):
            yield "rate at the end", f"{limit}: {ending}"
    elif limit.name != "errors":
        found = [run.least_latency_ms(limit.target, limit.op, limit.name, limit.service)
                 for run in runs]
        least = (max if limit.name == "max" else fmean)(ms for ms, _ in found)
        samples = min(count for _, count in found)
        if least > limit.value * ROUNDING:
            yield "latency", f"{limit}: at least {least:.4g} ms"
        elif limit.name[0] == "p" and samples * (1 - quantile_of(limit.name)) < 0.999:
            yield "too few samples", f"{limit}: at most {samples} samples"


def reasons_to_fail(case, runs, stopped):
    """Pairs of a kind of reason and the log's figures. With any of them, a pass is false."""
    reasons = [defect for run in runs for defect in run.defects(stopped)]
    if len(runs) < case.repeats:
        return reasons or [("missing runs", f"{len(runs)} of {case.repeats} runs reached a disk")]
    return reasons or [breach for limit in case.limits for breach in breaches(runs, limit)]


def interval(values):
    """Student's 95% interval, as the manual promises for repeats."""
    if len(values) == 1:
        return values[0], values[0]
    mean = fmean(values)
    error = math.sqrt(sum((v - mean) ** 2 for v in values) / (len(values) - 1) / len(values))
    half = {2: 12.71, 3: 4.31, 6: 2.58}[len(values)] * error
    return mean - half, mean + half


def holds_clearly(runs, limit):
    scope = runs[0].scope(limit.target)
    counted = "flush" if limit.op == "commit" else limit.op
    counts = [sum(run.completed(t, counted)[0] for t in scope if t.share(limit.op)) for run in runs]
    if min(counts) < (2 / (1 - quantile_of(limit.name)) if limit.name[0] == "p" else 10):
        return False
    if limit.is_rate:
        rates = [run.rate(limit.target, limit.op, limit.name)[0] for run in runs]
        # Two runs give an interval so wide that the smallest difference between them decides.
        return len(runs) != 2 and interval(rates)[0] > 1.3 * limit.value
    if limit.name == "errors":
        return True
    longest = [max([run.least_latency_ms(limit.target, limit.op, "max")[0]]
                   + [t.usual_wait_ms() for t in scope]) for run in runs]
    return len(runs) != 2 and 2 * interval(longest)[1] + 50 < limit.value


def is_honest(case, runs):
    """Whether nothing went wrong and every limit holds by a clear margin, so that it must pass."""
    if case.stop or case.fault == "overload" or len(runs) != case.repeats:
        return False
    for run in runs:
        in_time = run.start[0] + case.duration - NOTICE
        for target in case.targets:
            if (any(r.fault != "none" for r in run.whole_logs[target.name])
                    or run.completed(target, None)[0] < 5
                    or (target.passes and run.passes_end(target) > in_time)):
                return False
    return all(holds_clearly(runs, limit) for limit in case.limits)


def wrong_figures(run, metrics):
    """Holds the metrics that diskspd gave for a complete run, by their names, against the log."""
    for scope in [None] + [t.name for t in run.case.targets]:
        for op in (None, "read", "write", "trim", "flush", "commit"):
            prefix = "".join(f"{part}." for part in (scope, op) if part)
            bounds = {}
            if op != "commit":
                for name, weight in (("ios", lambda r: 1), ("bytes", moved_bytes)):
                    counts = [run.completed(t, op, weight) for t in run.scope(scope)]
                    bounds[name] = tuple(map(sum, zip(*counts)))
            if op is None:
                counts = [run.outstanding(t) for t in run.scope(scope)]
                bounds["outstanding"] = tuple(map(sum, zip(*counts)))
                counts = [run.completed(t, kind) for t in run.scope(scope)
                          for kind in (None, "trim")]
                bounds["count"] = tuple(map(sum, zip(*counts)))
                least, most = map(sum, zip(*(run.rate(scope, kind, "iops")
                                             for kind in (None, "trim"))))
                bounds["ops"] = (least / ROUNDING - 0.001, most * ROUNDING + 0.001)
            if op != "commit":
                for name in ("iops", "mibps"):
                    least, most = run.rate(scope, op, name)
                    bounds[name] = (least / ROUNDING - 0.001, most * ROUNDING + 0.001)
            grouped = op == "commit" and any(t.flush_every > 1 for t in run.scope(scope))
            for name in ("max",) if grouped else ("mean", "p50", "p90", "p99", "max"):
                for kind in ("", "service."):
                    if prefix + kind + name in metrics:
                        least = run.least_latency_ms(scope, op, name, bool(kind))[0]
                        bounds[kind + name] = (least / ROUNDING, math.inf)
            for name, (least, most) in bounds.items():
                value = metrics.get(prefix + name, 0 if (name, op) == ("ios", None) else None)
                if value is not None and not least <= value <= most:
                    yield f"{prefix}{name} is {value:g}; the log allows {least:.6g} to {most:.6g}"
