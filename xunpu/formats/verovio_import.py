"""ABC and MEI of any version, converted to Verovio's MEI.

Verovio ends the whole process on some malformed files, so this module runs itself in another.
"""

import subprocess
import sys


def convert(data: bytes, language: str) -> bytes:
    """MEI from a text in Verovio's `language`; empty if Verovio cannot read it."""
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none", "inputFrom": language, "xmlIdSeed": 1})
    text = "\n".join([*data.decode("utf-8-sig", errors="replace").splitlines(), ""])
    return toolkit.getMEI().encode() if toolkit.loadData(text) else b""


def convert_apart(data: bytes, language: str) -> bytes:
    command = [sys.executable, "-P", __file__, language]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    return b"" if done.returncode else done.stdout[max(0, done.stdout.find(b"<?xml")) :]


if __name__ == "__main__":
    sys.stdout.buffer.write(convert(sys.stdin.buffer.read(), sys.argv[1]))
