"""Reading a user's file with a size limit, and building the error for a bad file."""

from pathlib import Path

from volchart.errors import Finding, InputError, Location

MIB = 1024 * 1024


def refusal(file: str, line: int, message: str, hint: str = "") -> InputError:
    return InputError([Finding(Location(file, line), message, hint)])


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except IsADirectoryError:
        raise refusal(str(path), 0, "is a folder, not a file", "name a file in it") from None
    except OSError as error:
        raise refusal(str(path), 0, f"cannot be read: {error.strerror}", "check the path") from None
    if len(data) > limit:
        raise refusal(str(path), 0, f"is larger than the limit of {limit // MIB} MiB", "is it the right file?")
    return data


def too_many(file: str, limit: int, what: str) -> InputError:
    return refusal(file, 0, f"has more than the limit of {limit:,} {what}", "split it")
