"""Runs in the guest: reads the names of cases from a serial port, and answers in lines of JSON."""
import json
import os
import tempfile
import traceback
import tty

from guest import harness


def describe(error):
    """The failed line of the case comes first, then those of the helpers that it called."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    lines = [f"{os.path.basename(frame.filename)}:{frame.lineno}: {frame.line}" for frame in frames]
    return "\n".join([*lines, f"{type(error).__name__}: {error}"])


def run(case):
    answer = {"verdict": "passed", "reason": "", "spoiled": False}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            case()
        except harness.Skip as skip:
            answer.update(verdict="skipped", reason=str(skip))
        except Exception as error:
            answer.update(verdict="failed", reason=describe(error))
        try:
            harness.cleanups.close()
        except Exception as error:
            # What is left behind could fail later cases, so the host starts another guest.
            answer.update(verdict="failed", spoiled=True,
                          reason=f"{answer['reason']}\nwhile cleaning up: {describe(error)}")
        os.chdir("/")
    return answer


def main():
    port = os.open("/dev/ttyS1", os.O_RDWR | os.O_NOCTTY)
    tty.setraw(port)
    with open(port) as requests, open(port, "w", closefd=False) as answers:
        def send(message):
            print(json.dumps(message), file=answers, flush=True)

        harness.listeners.append(lambda text: send({"step": text}))
        cases = harness.load_cases()
        send({"release": os.uname().release})
        for name in requests:
            send(run(cases[name.strip()]))


main()
