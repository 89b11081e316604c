"""What to tell the user when a step of the set-up fails."""

import errno
import re
from pathlib import Path

MAX_PATH = 259  # characters, unless long paths are enabled in Windows
DISK_FULL = "the disk is full: free some space and try again"
LONG_PATH = (
    "a path is too long for Windows: enable long paths in Windows' settings, or set"
    " BLENDER_USER_RESOURCES to a short folder, and try again"
)
VISUAL_C = (
    "PyTorch needs a current Microsoft Visual C++ Redistributable: install it from"
    " https://aka.ms/vs/17/release/vc_redist.x64.exe and try again"
)
DAMAGED_DOWNLOAD = "a download was damaged: try again"
NETWORK = r"ConnectionError|ProxyError|SSLError|[Tt]imed? ?out|Retrying|HTTP error|incomplete-down"


def explain_pip(output: str, wheels: str = "") -> str:
    """`wheels` is the folder that it was to install from, if there was one."""
    missing = re.search(r"No matching distribution found for (\S+)", output)
    invalid = re.search(r"located at (.*) is invalid", output)
    if re.search(r"No space left|Errno 28|WinError 112", output):
        return DISK_FULL
    if re.search(r"Long Path support|WinError 206", output):
        return LONG_PATH
    if invalid and wheels:
        return explain_damage(Path(invalid[1]))
    if invalid or "DO NOT MATCH THE HASHES" in output:
        return DAMAGED_DOWNLOAD
    if missing and wheels:
        return f"{wheels} has no wheel of {missing[1]} for this Python: add one and try again"
    if re.search(NETWORK, output):
        return "the download failed: check the network and try again, or use a wheel folder"
    if missing:
        return f"there is no build of {missing[1]} for this machine: use your own Python"
    errors = re.findall(r"^ERROR: (.*)", output, re.MULTILINE)
    reason = (errors or output.strip().splitlines()[-1:] or ["a step was killed"])[0]
    return f"{reason.strip().rstrip('.')}: try again, or use your own Python"


def explain_damage(wheel: Path) -> str:
    return f"{wheel.name} is damaged: download it again into {wheel.parent}"


def explain_engine(cause: str, log: str) -> str:
    """For an engine that is installed, but does not solve a shape."""
    if re.search(r"Visual C\+\+|DLL load failed|WinError (126|1114)\b", cause + log):
        return VISUAL_C
    return f"the engine could not solve a test shape ({cause}): try again, or use your own Python"


def explain_os_error(error: OSError) -> str:
    if error.errno == errno.ENOSPC:
        return DISK_FULL
    if isinstance(error, FileNotFoundError) and len(str(error.filename)) > MAX_PATH - 12:
        return LONG_PATH  # Windows reports it so, and allows a folder 12 characters fewer
    advice = "close other Blender windows, check that the folder is writable, and try again"
    return f"{error.strerror} ({error.filename}): {advice}"
