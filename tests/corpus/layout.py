"""Holds our text report against a real one of DiskSpd's, line by line and column by column."""
import itertools
import re
import xml.etree.ElementTree as ET

CPU_COLUMNS = {"CPU": "Id", "Usage": "UsagePercent", "User": "UserPercent",
               "Kernel": "KernelPercent", "Idle": "IdlePercent"}


def sections(report):
    """The blocks between blank lines, by their first lines."""
    report = report.replace("\ntotal:\n", "\nTotal latency distribution:\n")  # as before 2.2
    blocks = [block.split("\n") for block in re.split("\n\n+", report.strip("\n"))]
    return {block[0].strip(): block for block in blocks}


def same_lines(title, real, ours):
    for real_line, our_line in itertools.zip_longest(real, ours):
        assert real_line == our_line, f"{title}:\n  real {real_line!r}\n  ours {our_line!r}"


def compare_parameters(real, ours):
    """Exactly, but for the line that names the system's mechanism for I/O."""
    def parameters(report):
        lines = sections(report)["timespan:   1"]
        return [re.sub("using (I/O Completion Ports|io_uring)", "using ...", line)
                for line in (lines if "\t" in real else (each.expandtabs(4) for each in lines))]

    same_lines("parameters", parameters(real), parameters(ours))


def cpu_table(report):
    return next(block for title, block in sections(report).items() if "Usage" in title)


def transplant_machine(real, result):
    """Gives a result the CPUs of the real report, as they decide which columns there are."""
    topology = result.find("System/ProcessorTopology")
    topology.clear()
    for name in ("Group", "Node", "Socket", "Core"):
        for number in range(int(re.search(rf"{name.lower()} count:\s+(\d+)", real).group(1))):
            ET.SubElement(topology, name, {name: str(number), "Mask": "0x3",
                                           "ActiveProcessors": "64", "EfficiencyClass": "0"})
    topology.set("Heterogeneous", "false")
    for group in topology.findall("Group"):
        cpus = int(re.search(r"cpu count:\s+(\d+)", real).group(1))
        group.set("ActiveProcessors", str(cpus // len(topology.findall("Group"))))

    header, _, *rows, _, average = cpu_table(real)
    names = [CPU_COLUMNS.get(name.strip(), name.strip()) for name in header.split("|")]
    utilization = result.find("TimeSpan/CpuUtilization")
    utilization.clear()
    for tag, row in [("CPU", row) for row in rows] + [("Average", average.split("|", 1)[1])]:
        element = ET.SubElement(utilization, tag)
        for name, cell in zip(reversed(names), reversed(row.split("|"))):
            ET.SubElement(element, name).text = cell.strip(" %")


def shape(line):
    """Keeps the width and the decimals of each figure, and drops its digits and the file's name."""
    def mask(figure):
        decimals = figure.group(1) or ""
        return "#" * (len(figure.group(0)) - len(decimals)) + re.sub(r"\d", "9", decimals)

    line = re.sub(r"\| \S+ \([\d.]+\w*\)$", "| FILE", line)
    return re.sub(r" +\d+(\.\d+)?(?= \||$)", mask, line)


def shapes(lines):
    return [line for line, _ in itertools.groupby(shape(line) for line in lines)]


def compare_results(real, ours):
    real_sections, our_sections = sections(real), sections(ours)

    # Scripts look for "avg." at the start of its line, so ours has the padding after it.
    moved = [re.sub(r"^( +)avg\.", r"avg.\1", line) for line in cpu_table(real)]
    same_lines("CPU table", moved, cpu_table(ours))
    for title in ("Total IO", "Read IO", "Write IO", "Total latency distribution:"):
        same_lines(title, shapes(real_sections[title]), shapes(our_sections[title]))

    def labels(report):
        titles = [re.split("[:|]", title)[0] for title in sections(report)]
        return [title for title in titles if title != "active power scheme"]

    same_lines("order of sections", labels(real), labels(ours)[:len(labels(real))])
