"""Downloads the public files that tests read. It needs only the standard library."""

import argparse
import hashlib
import http.client
import sys
import urllib.request
from pathlib import Path

SOURCES = Path(__file__).resolve().with_name("data-sources.txt")
FOLDER = SOURCES.parents[1] / ".test-data"
GITHUB = "https://raw.githubusercontent.com"
MOST_BYTES = 16 * 2**20


def sources(file):
    """(name in the folder, address below the site, SHA-256) for each file."""
    lines = file.read_text(encoding="utf-8-sig").splitlines()
    return [tuple(line.split()) for line in lines if line.strip() and not line.startswith("#")]


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def fetch(url, checksum):
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content = response.read(MOST_BYTES)
            cut_off = response.length and len(content) < MOST_BYTES
    except (OSError, ValueError, http.client.HTTPException) as error:
        sys.exit(f"cannot download {url}: {error}\nCheck the address and your network, then run this again.")
    if cut_off:
        sys.exit(f"the download of {url} was cut off\nRun this again to finish.")
    if sha256(content) != checksum:
        sys.exit(
            f"{url} has the SHA-256 {sha256(content)}, not the pinned {checksum}\n"
            "The file was not kept. Check whether a proxy answered in the site's place, or the tag was moved."
        )
    return content


def download(wanted, site, folder):
    """Returns how many files it had to fetch. A file gets its name only once it is whole and checked."""
    fetched = 0
    for name, address, checksum in wanted:
        file = folder / name
        if file.is_file() and sha256(file.read_bytes()) == checksum:
            continue
        content = fetch(f"{site.rstrip('/')}/{address}", checksum)
        file.parent.mkdir(parents=True, exist_ok=True)
        # Not beside the file: tests read every file of some subfolders.
        unfinished = folder / ".unfinished"
        unfinished.write_bytes(content)
        unfinished.replace(file)
        sys.stdout.write(f"Downloaded {name}\n")
        fetched += 1
    return fetched


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", default=GITHUB, help="a mirror that serves <owner>/<repository>/<tag>/<path>")
    site = parser.parse_args(arguments).site
    wanted = sources(SOURCES)
    try:
        fetched = download(wanted, site, FOLDER)
    except OSError as error:
        sys.exit(f"cannot save the test data in {FOLDER}: {error}\nMake that folder writable, then run this again.")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run this again to finish.")
    sys.stdout.write(f"{FOLDER} has all {len(wanted)} files; {fetched} were downloaded now.\n")


if __name__ == "__main__":
    main()
