"""Draws a case from a seed: a profile, limits on it, and what goes wrong with its disks."""
import random
from dataclasses import dataclass, field
from xml.etree import ElementTree

KIB = 1024
MIB = KIB * KIB

# With a Rate each thread reads on from its own multiple of this, and never comes round. An offset
# in the log then tells which request of the schedule it is, and so when that was due.
THREAD_STRIDE = 256 * MIB

BURST_PERIOD = 0.1

# Seeds take these in turn, so that a short series has each of them.
FAULTS = (
    "none", "none", "none", "none", "none",
    "stall", "stall",  # the disk serves nothing for a time
    "slow",  # every request is slow for a time
    "late",  # a few are very slow
    "fall", "fall",  # the disk stalls or slows for good, under a limit on its rate
    "backlog",  # the same under a Rate, and a limit on its latency
    "error",
    "lost",  # writes are dropped, damaged or misplaced, under Verify
    "short",  # transfers move half of their bytes
    "stop",  # SIGSTOP
    "overload",  # a Rate beyond the healthy disk
    "tight",  # limits at or beyond the healthy disk
)


@dataclass
class Target:
    name: str
    service_ms: float
    jitter_ms: float
    channels: int
    sizes: list
    threads: int
    depth: int
    write_percent: int
    trim_percent: int = 0
    flush_every: int = 0
    random: bool = False
    verify: bool = False
    passes: int = 0
    range_bytes: int = 2 * MIB
    pace: str = "none"  # or throttle, users, or the arrival of a Rate: even, poisson, burst
    rate: int = 0  # of the whole target, each second
    burst: int = 0
    users: int = 0
    think_ms: int = 0
    faults: list = field(default_factory=list)  # as model-disk takes them

    @property
    def slots(self):
        return self.threads * self.depth

    @property
    def scheduled(self):
        return self.pace in ("even", "poisson", "burst")

    @property
    def serial(self):
        """The kernel lets nothing else at a FUSE file while it is flushed or trimmed."""
        return bool(self.flush_every or self.trim_percent)

    def share(self, op):
        """Requests of this operation for each one that is paced. None is reads and writes."""
        data = 1 - self.trim_percent / 100
        writes = data * self.write_percent / 100
        return {None: data, "read": data * (1 - self.write_percent / 100), "write": writes,
                "trim": self.trim_percent / 100, "commit": writes if self.flush_every == 1 else 0,
                "flush": writes / self.flush_every if self.flush_every else 0}[op]

    def capacity(self):
        """Roughly the most requests that the healthy disk serves in a second."""
        at_once = 1 if self.serial else min(self.slots, self.channels or self.slots)
        each_ms = (self.service_ms + self.jitter_ms / 2) * (1 + self.share("flush"))
        return 1000 * at_once / each_ms

    def usual_rate(self):
        if self.pace == "users":
            return min(self.capacity(), 1000 * self.users / (self.think_ms + self.service_ms))
        return min(self.capacity(), self.rate or self.capacity())

    def usual_wait_ms(self):
        """Roughly the longest that a request takes while the disk is healthy."""
        queue = max(min(self.slots, 32) if self.scheduled else self.slots, self.burst, self.users)
        return 1000 * queue / self.capacity() + self.service_ms + self.jitter_ms


@dataclass
class Limit:
    target: str  # None for all
    op: str  # None for reads and writes
    name: str
    value: float  # a least rate, or else a most: milliseconds or a count
    service: bool = False  # a latency from the issue, not from the due time

    @property
    def is_rate(self):
        return self.name in ("iops", "mibps")

    def __str__(self):
        parts = (self.target, self.op, self.service and "service", self.name)
        metric = ".".join(part for part in parts if part)
        return f"{metric}{'>' if self.is_rate else '<'}{self.value:g}"


@dataclass
class Case:
    seed: int
    fault: str
    backend: str
    warmup: float
    duration: float
    cooldown: float
    repeats: int
    pool: int = 0
    io_timeout: float = 120
    targets: list = field(default_factory=list)
    limits: list = field(default_factory=list)
    stop: tuple = None  # seconds from the launch to a SIGSTOP, and from there to the SIGCONT


def draw_pace(rng, case, target, fault):
    paces = ["even", "even", "poisson", "burst"]
    if fault not in ("overload", "backlog"):
        paces += ["throttle", "users"] + ["none"] * (2 if fault == "fall" else 5)
    target.pace = rng.choice(["none", "throttle"] if case.pool else paces)
    load = rng.uniform(1.3, 3) if fault == "overload" else rng.uniform(0.2, 0.5)
    rate = max(10, round(target.capacity() * load, -1))
    if target.pace == "throttle":
        target.rate = int(max(1, rate // target.threads)) * target.threads
    elif target.pace == "users":
        target.users = rng.choice([target.slots, target.slots, 3 * target.slots])
        target.think_ms = max(1, round(1000 * target.users / rate))
    elif target.scheduled:
        target.rate = int(rate)
        target.burst = round(target.rate * BURST_PERIOD) if target.pace == "burst" else 0
        target.random = False
        target.range_bytes = target.threads * THREAD_STRIDE


def draw_passes(rng, case, target):
    """Passes that take a part of the Duration, or now and then more than all of it."""
    target.sizes = target.sizes[:1]
    target.passes = 1 if target.scheduled else rng.choice([1, 1, 2])
    share = rng.choice([0.3, 0.45, 0.6, 0.6, 1.6])
    blocks = target.usual_rate() * case.duration * share / target.passes
    target.range_bytes = max(4, round(blocks)) * target.sizes[0]


def draw_target(rng, case, name, struck):
    loses = struck and case.fault == "lost"
    # A fall shows only in a rate that is high enough.
    service_ms = rng.choice([2, 4] if case.fault == "fall" else [2, 4, 8, 12])
    target = Target(
        name, service_ms, rng.choice([0, 0, service_ms]), rng.choice([0, 2, 4, 8]),
        sizes=rng.choice([[4 * KIB], [4 * KIB], [512], [8 * KIB], [64 * KIB], [4 * KIB, 32 * KIB]]),
        threads=case.pool or rng.choice([1, 1, 2, 3]),
        depth=1 if case.backend == "sync" else rng.choice([1, 2, 4, 8, 32]),
        write_percent=rng.choice([50, 100] if loses else [0, 0, 15, 30, 70, 100]),
        random=rng.random() < 0.6)
    if target.write_percent:
        target.verify = loses or rng.random() < 0.2
        target.flush_every = rng.choice([0, 0, 0, 1, 1, 4])
    if not target.verify and case.backend != "libaio" and rng.random() < 0.1:
        target.trim_percent = 30
    if target.serial:
        target.depth = min(target.depth, 2)
    # Many cases run at once, so none may take much of a processor.
    if target.capacity() > 1200:
        target.channels = service_ms
    draw_pace(rng, case, target, case.fault if struck else "none")
    if target.scheduled and target.depth > 2 and case.fault != "overload" and rng.random() < 0.4:
        target.depth = 256
    return target


def draw_period(rng, case, to_the_end):
    """Milliseconds from the first request: in a window, across one of its ends, or anywhere."""
    start, length = case.warmup, case.duration
    end = start + length
    began, ended = rng.choice([
        (end - length * rng.uniform(0.02, 0.15), end + case.cooldown + rng.uniform(0.2, 0.6)),
        (end - length * rng.uniform(0.25, 0.6), end + rng.uniform(0.05, 0.5)),
        (end - length * rng.uniform(0.25, 0.6), end + rng.uniform(0.05, 0.5)),
        (start * rng.random(), start + length * rng.uniform(0.1, 0.6)),
        (start + length * rng.uniform(0.1, 0.3), start + length * rng.uniform(0.5, 0.9)),
        (start * rng.random(), end + rng.uniform(0.05, 0.3)),
        sorted(rng.uniform(0, end + case.cooldown + 0.1) for _ in range(2)),
    ])
    if to_the_end:
        began, ended = end - length * rng.uniform(0.28, 0.55), end + rng.uniform(0.05, 0.4)
    earlier = rng.randrange(case.repeats) * (end + case.cooldown + 0.03)
    return round(1000 * (earlier + began)), round(1000 * (earlier + ended)) + 1


def draw_fault(rng, case, target, kind):
    began, ended = draw_period(rng, case, kind in ("fall", "backlog"))
    ops = [op for op in ("read", "write", "flush", "trim") if target.share(op)]
    if kind in ("fall", "backlog"):
        kind = rng.choice(["stall", "stall", "slow", "slow", "held"])
    op = min(ops, key=target.share) if kind == "held" else rng.choice(["any"] * 3 + ops)
    if kind == "stall":
        target.faults.append(f"stall:{op}:1:1:{ended - began}@{began}")
    elif kind == "held":
        # The rarest operation gets no replies. With slots to spare, the others go on as before.
        if target.scheduled and target.depth > 2:
            target.channels, target.depth = 0, 256
        held_ms = min(ended - began, 3000 * (target.channels or target.slots) // target.slots)
        target.faults.append(f"slow:{op}:1:-1:{1000 * held_ms}@{began}-{ended}")
    elif kind == "late":
        count = rng.choice([1, 1, 3, 10])
        target.faults.append(f"slow:{op}:1:{count}:{1000 * (ended - began)}@{began}")
    elif kind == "slow":
        slow_us = round(1000 * target.service_ms * rng.choice([3, 10, 20, 40]))
        target.faults.append(f"slow:{op}:1:-1:{slow_us}@{began}-{ended}")
    elif kind == "error":
        # Some errors come back only after the window has closed.
        if rng.random() < 0.4:
            target.faults.append(f"stall:any:1:1:{ended - began}@{began}")
        failure = "empty" if op == "read" and rng.random() < 0.5 else "error"
        target.faults.append(f"{failure}:{op}:{rng.choice([1, 2, 2])}:1@{began}")
    elif kind == "lost":
        failure = rng.choice(["lose", "lose", "corrupt", "misplace"])
        target.faults.append(f"{failure}:write:1:{rng.choice([1, 1, 5])}@{began}")
    elif kind == "short" and not target.verify and target.sizes != [512]:
        target.faults.append(f"short:any:1:-1@{began}-{ended}")
    elif kind == "stop":
        case.stop = (began / 1000 + 0.03, rng.uniform(0.2, 0.5))


def draw_limit(rng, case, struck):
    """A limit that the healthy disks meet, unless the case is to be a tight one."""
    target = rng.choice([None, None, None, struck, struck, rng.choice(case.targets)])
    if case.fault in ("fall", "backlog", "overload") and len(case.targets) > 1:
        target = struck
    scope = [target] if target else case.targets
    ops = [op for op in ("read", "write", "flush", "commit", "trim")
           if any(t.share(op) for t in scope)]
    op = rng.choice([None, rng.choice(ops)])
    if case.fault == "fall" and op not in ("read", "write"):
        op = None
    if op == "commit" and any(t.flush_every > 1 for t in scope):
        op = "flush"
    rate = sum(t.usual_rate() * t.share(op) for t in scope)
    names = ["max", "max", "mean", "p50", "p90"]
    names += ["p99", "p99"] if rate * case.duration > 150 else []
    names += ["p99", "p99.9"] if case.fault == "tight" else []
    names += ["iops", "iops", "mibps", "errors"] if op in (None, "read", "write") else []
    if case.fault == "fall":
        names = [name for name in names if name in ("iops", "mibps")]
    elif case.fault == "backlog":
        names = [name for name in names if name in ("mean", "p90", "p99")]
    name = rng.choice(names)
    if (op, name) == ("flush", "max") and rng.random() < 0.5:
        op = "commit"
    tight = case.fault == "tight"
    part = rng.uniform(*{"tight": (0.9, 1.5), "fall": (0.3, 0.55)}.get(case.fault, (0.3, 0.8)))
    if name == "errors":
        value = 1
    elif name == "iops":
        value = rate * part
    elif name == "mibps":
        mibps = sum(t.usual_rate() * t.share(op) * sum(t.sizes) / len(t.sizes) for t in scope) / MIB
        value = mibps * part
    elif tight:
        value = max(t.usual_wait_ms() for t in scope) * rng.uniform(0.2, 1.2)
    else:
        value = max(t.usual_wait_ms() for t in scope) * rng.uniform(1.5, 3) + rng.uniform(20, 150)
        value = value + 100 if case.fault == "none" else value * rng.uniform(0.6, 1)
    limit = Limit(target and target.name, op, name, float(f"{value:.3g}"))
    if not limit.is_rate and name != "errors" and all(t.scheduled for t in scope):
        limit.service = rng.random() < 0.2
    return limit


def fault_of(seed):
    return FAULTS[seed % len(FAULTS)]


def draw(seed):
    rng = random.Random(seed)
    repeats = rng.choice([1] * 12 + [2, 3, 3, 6])
    case = Case(seed, fault_of(seed),
                backend=rng.choice(["auto", "io_uring", "libaio", "sync"]),
                warmup=rng.choice([0, 0, 0.1, 0.3]) if repeats < 6 else 0,
                duration=rng.choice({1: [0.5, 1, 1, 1.5, 2], 6: [0.4]}.get(repeats, [0.5, 1])),
                cooldown=rng.choice([0, 0, 0, 0.1, 0.3]) if repeats < 6 else 0, repeats=repeats)
    if case.backend != "sync" and case.fault not in ("overload", "backlog"):
        case.pool = rng.choice([0] * 16 + [1, 2])
    count = rng.choice([1, 1, 1, 2, 3])
    struck = rng.randrange(count)
    case.targets = [draw_target(rng, case, "abc"[i], i == struck) for i in range(count)]
    if rng.random() < 0.15:
        for target in case.targets:
            if not (target.scheduled and target.threads > 1) and rng.random() < 0.8:
                draw_passes(rng, case, target)
                case.warmup = case.cooldown = 0
    draw_fault(rng, case, case.targets[struck], case.fault)
    if case.fault in ("stall", "slow", "late") and rng.random() < 0.25:
        draw_fault(rng, case, rng.choice(case.targets), rng.choice(["stall", "slow", "late"]))
    if case.fault in ("stall", "late") and rng.random() < 0.15:
        case.io_timeout = 0.4
    case.limits = [draw_limit(rng, case, case.targets[struck])
                   for _ in range(rng.choice([1, 1, 1, 2]))]
    return case


def add(parent, tag, text=None, **attributes):
    element = ElementTree.SubElement(parent, tag, attributes)
    element.text = None if text is None else str(text)
    return element


def add_target(parent, case, target):
    element = add(parent, "Target", Name=target.name)
    settings = {
        "Path": f"{target.name}/disk", "DisableOSCache": "true", "RequestCount": target.depth,
        "ThreadsPerFile": not case.pool and target.threads, "WriteRatio": target.write_percent,
        "TrimRatio": target.trim_percent, "FlushEvery": target.flush_every,
        "BlockSize": len(target.sizes) == 1 and target.sizes[0],
        "Random": target.random and target.sizes[0], "Verify": target.verify and "true",
        "Passes": target.passes, "Users": target.users, "ThinkTime": target.think_ms,
        "ThreadStride": target.scheduled and target.threads > 1 and THREAD_STRIDE,
    }
    for tag, value in settings.items():
        if value:
            add(element, tag, value)
    if len(target.sizes) > 1:
        sizes = add(element, "BlockSizes")
        for size in target.sizes:
            add(sizes, "Size", size)
    if target.pace == "throttle":
        add(element, "Throughput", target.rate // target.threads, unit="IOPS")
    elif target.pace == "burst":
        add(element, "Rate", target.burst, Arrival="burst", Per=str(BURST_PERIOD))
    elif target.scheduled:
        add(element, "Rate", target.rate, Arrival=target.pace)


def profile_xml(case):
    profile = ElementTree.Element("Profile")
    span = add(add(profile, "TimeSpans"), "TimeSpan")
    for tag, value in {"Warmup": case.warmup, "Duration": case.duration, "Cooldown": case.cooldown,
                       "Backend": case.backend, "RandSeed": case.seed, "ThreadCount": case.pool,
                       "IoTimeout": case.io_timeout, "DisableAffinity": "true"}.items():
        add(span, tag, value)
    targets = add(span, "Targets")
    for target in case.targets:
        add_target(targets, case, target)
    return ElementTree.tostring(profile, encoding="unicode")


def disk_options(target):
    options = [f"--size={target.range_bytes}", f"--service-us={1000 * target.service_ms}",
               f"--jitter-us={1000 * target.jitter_ms}", f"--channels={target.channels}"]
    return options + ["--store"] * target.verify + [f"--fault={fault}" for fault in target.faults]
