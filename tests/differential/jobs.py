"""Random fio jobs, each from a seed, with what fio is known to keep the same from run to run."""
import random
from dataclasses import dataclass, field

KIB = 1024
MODES = ["read", "write"] * 2 + ["randread", "randwrite", "rw", "randrw"]
SYNCHRONOUS = ["psync", "sync", "pvsync"]

# How much of a job's I/O is the same whatever the random numbers are. Each implies the later ones.
SEQUENCE = 0  # every request, in order
REQUESTS = 1  # every request
PLACES = 2  # every offset and size, but not which are writes
AMOUNT = 3  # the number of requests
BYTES = 4  # the bytes, to within a request
RANGE = 5  # only where requests may fall, and their sizes


@dataclass
class Job:
    name: str
    options: dict = field(default_factory=dict)  # None for a bare flag
    fixed: int = SEQUENCE
    existing: dict = field(default_factory=dict)  # the files that are there before, and their sizes
    start: int = 0  # no request of any clone lies outside these
    end: int = 0
    sizes: set = field(default_factory=set)
    write_share: float = 0

    def loosen(self, level):
        self.fixed = max(self.fixed, level)

    @property
    def mixed(self):
        return self.options["rw"] in ("rw", "randrw")

    @property
    def is_random(self):
        return self.options["rw"].startswith("rand")

    @property
    def has_several_files(self):
        return "nrfiles" in self.options or len(self.existing) > 1

    @property
    def clones(self):
        return self.options.get("numjobs", 1)


def spelt(rng, size):
    """A size in one of the ways that people write it."""
    if size % KIB:
        return size
    return rng.choice([size, f"{size // KIB}k", f"{size // KIB}K", f"{size // KIB}kb", hex(size)])


def choose_mix(rng, job):
    mode = job.options["rw"] = rng.choice(MODES)
    job.write_share = 0.5 if job.mixed else "write" in mode
    if job.is_random:
        job.loosen(REQUESTS)
    if job.mixed:
        job.loosen(PLACES if job.is_random else AMOUNT)
    if job.mixed and rng.random() < 0.6:
        share, option = rng.choice([10, 30, 75]), rng.choice(["rwmixread", "rwmixwrite"])
        job.options[option] = share
        job.write_share = share / 100 if option == "rwmixwrite" else 1 - share / 100
    if job.is_random and rng.random() < 0.25:
        job.options["norandommap"] = None
        job.loosen(AMOUNT)


def choose_sizes(rng, job):
    """Returns the smallest."""
    direct = rng.random() < 0.7
    block = rng.choice([512, 4096, 4096, 8192, 65536] + ([] if direct else [2300]))
    job.sizes = {block}
    job.options.update(rng.choice([{"direct": int(direct)}, {"buffered": int(not direct)}]))
    kind = rng.random() if block % 512 == 0 else 1
    if kind < 0.08:
        job.options["bsrange"] = f"{block}-{4 * block}"
    elif kind < 0.16:
        job.options["bssplit"] = f"{block}/60:{2 * block}/30:{4 * block}/"
    else:
        job.options[rng.choice(["bs", "blocksize"])] = spelt(rng, block)
        return block
    # fio cuts a request short before a block that it has done, and at the end of the range.
    job.sizes = {block * n for n in range(1, 5)}
    job.loosen(BYTES)
    return block


def choose_files(rng, job, block):
    """Returns the bytes of a pass."""
    options = job.options
    files = rng.choice([1, 1, 1, 1, 2, 3])
    blocks = rng.randrange(16, 48)
    size = files * blocks * block
    if rng.random() < 0.35:
        options["numjobs"] = rng.choice([2, 3])
    offset = rng.choice([0, 0, 0, 8 * block]) if files == 1 else 0
    step = rng.choice([0, 0, blocks * block]) if files == 1 and job.clones > 1 else 0
    # Before the end of a file, fio issues a partial last block whole, past the range.
    if files == 1 and not step and len(job.sizes) == 1 and block > 512 and rng.random() < 0.2:
        size += 512
    options.update({name: spelt(rng, value) for name, value in
                    (("size", size), ("offset", offset), ("offset_increment", step)) if value})
    job.start, job.end = offset, offset + (job.clones - 1) * step + size // files

    if rng.random() < 0.6:
        job.existing = {f"{job.name}.file{n}": job.end for n in range(files)}
        options["filename"] = ":".join(job.existing)
        if files == 1 and not step and not offset and rng.random() < 0.4:
            options.pop("size")
            options.update(rng.choice([{}, {"size": "100%"}]))
    else:
        options.update({"nrfiles": files} if files > 1 else {})
        if not offset and not step and rng.random() < 0.2:
            options.pop("size")
            options["filesize"] = size // files
        options.update(rng.choice([{}, {}, {"fallocate": "none"}, {"overwrite": 1},
                                   {"filename_format": f"{job.name}.$filenum-$jobnum"}]))
    if files > 1:
        order = rng.choice([None, "sequential", "random"])
        options.update({"file_service_type": order} if order else {})
        job.loosen(REQUESTS if order == "random" else SEQUENCE)
    return size


def choose_amount(rng, job, size, block):
    kind = rng.random()
    if kind < 0.2:
        job.options["loops"] = rng.choice([2, 3])
    elif kind < 0.4 and not job.has_several_files:
        job.options["io_size"] = rng.randrange(4, 3 * size // block) * block
        job.loosen(AMOUNT if job.is_random else SEQUENCE)
    elif kind < 0.5:
        job.options.update(time_based=None, runtime="150ms")
        job.loosen(RANGE)
    elif kind < 0.6:
        job.options["runtime"] = 100  # a cap that is never reached
    elif kind < 0.67 and len(job.sizes) == 1 and not job.has_several_files:
        job.options["number_ios"] = rng.randrange(4, 16)
        job.loosen(AMOUNT if job.is_random else SEQUENCE)


def choose_engine(rng, job):
    options = job.options
    engine = options["ioengine"] = rng.choice(SYNCHRONOUS + ["libaio", "libaio", "io_uring"])
    options["iodepth"] = rng.choice([1, 4, 16])
    if engine not in SYNCHRONOUS and options["iodepth"] > 1:
        job.loosen(REQUESTS)
    # fio flushes twice between two passes.
    elif job.write_share == 1 and not {"loops", "io_size"} & options.keys() and rng.random() < 0.5:
        options[rng.choice(["fsync", "fdatasync"])] = rng.choice([1, 3, 8])
    # Without the map, fio may run two loops into one.
    if (job.write_share == 1 and rng.random() < 0.2
            and not {"norandommap", "loops"} <= options.keys()):
        options["end_fsync"] = 1
    # In fio a flush takes a file's turn.
    if job.has_several_files and {"fsync", "fdatasync", "end_fsync"} & options.keys():
        job.loosen(REQUESTS)
    if rng.random() < 0.15:
        options["sync"] = rng.choice([1, "dsync"])


def random_job(rng, name):
    job = Job(name)
    choose_mix(rng, job)
    block = choose_sizes(rng, job)
    choose_amount(rng, job, choose_files(rng, job, block), block)
    choose_engine(rng, job)
    for option, share in (("group_reporting", 0.4), ("thread", 0.3), ("refill_buffers", 0.2),
                          ("stonewall", 0.5)):
        if rng.random() < share:
            job.options[option] = None
    # A group of several jobs would have one result for them all.
    if "stonewall" not in job.options:
        job.options["new_group"] = None
    return job


def option_lines(options, prefix=""):
    return [prefix + name + ("" if value is None else f"={value}")
            for name, value in options.items()]


def random_case(seed):
    """The jobs, the arguments that give them, and the text of job.fio."""
    rng = random.Random(seed)
    jobs = [random_job(rng, name) for name in ("a", "b", "c")[:rng.choice([1, 1, 2, 3])]]
    if rng.random() < 0.5:
        dashes = rng.choice(["-", "--"])
        return jobs, [word for job in jobs for word in
                      option_lines({"name": job.name, **job.options}, dashes)], ""
    # The last job's options, as globals, check that those reach only the jobs after them.
    lines = [line for job in jobs[:-1] for line in [f"[{job.name}]", *option_lines(job.options)]]
    lines += ["[global]", *option_lines(jobs[-1].options), f"[{jobs[-1].name}]"]
    return jobs, ["../job.fio"], "\n".join(lines) + "\n"
