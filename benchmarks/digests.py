"""Shows which results differ between two commits, on this machine: python -m benchmarks.digests 8f196e3"""

import argparse
import hashlib
import json
import sys
from pathlib import Path

from benchmarks.commits import ROOT, output_of, source_of

CASES = Path(__file__).with_name("digest_cases.py")


def digests_of(commit: str | None, words: list[str]) -> dict[str, str]:
    """Without a commit, those of the working tree. A commit's cannot change, so they are kept beside its source."""
    if commit is None:
        return json.loads(output_of(ROOT, str(CASES), *words))
    source = source_of(commit)
    kept = source / f"digests-{hashlib.sha256(CASES.read_bytes()).hexdigest()[:10]}.json"
    if not kept.exists():
        kept.write_text(output_of(source, str(CASES)))
    return json.loads(kept.read_text())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", help="a commit")
    parser.add_argument("after", nargs="?", help="another commit; by default, the working tree")
    parser.add_argument("--only", nargs="*", default=[], help="the working tree's cases whose names hold these words")
    arguments = parser.parse_args()
    before = digests_of(arguments.before, arguments.only)
    after = digests_of(arguments.after, arguments.only)
    moved = [name for name in after if after[name] != before[name]]
    for name in moved:
        print(f"{name}: {before[name]} -> {after[name]}")
    print(f"{len(moved)} of {len(after)} digests differ.")
    return 1 if moved else 0


if __name__ == "__main__":
    sys.exit(main())
