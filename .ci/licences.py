"""Fails unless every dependency can be used under permissive licences."""

import json
import re
import subprocess
import sys

PERMISSIVE = {
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "bzip2-1.0.6",
    "CC0-1.0",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "Unicode-3.0",
    "Unicode-DFS-2016",
    "Unlicense",
    "Zlib",
}


def is_permissive(expression: str) -> bool:
    """Whether an SPDX expression can be satisfied from PERMISSIVE alone."""
    while group := re.search(r"\(([^()]*)\)", expression):
        verdict = "MIT" if is_permissive(group[1]) else "other"
        expression = expression.replace(group[0], verdict)
    choices = re.split(r" OR |/", expression)
    return any(
        all(part.split(" WITH ")[0].strip() in PERMISSIVE for part in choice.split(" AND ")) for choice in choices
    )


def main() -> int:
    command = ["cargo", "metadata", "--locked", "--format-version", "1"]
    packages = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["packages"]
    others = [package for package in packages if not is_permissive(package["license"] or "")]
    for package in others:
        print(f"{package['name']}: {package['license']}")
    print(f"{len(packages) - len(others)} of {len(packages)} packages have permissive licences")
    return 1 if others else 0


if __name__ == "__main__":
    sys.exit(main())
