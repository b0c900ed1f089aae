"""Extracts pages with trafilatura, for the web benchmark.

The arguments are HTML files. For each line on stdin, all are extracted and the number of
characters that came out is printed, so that starting Python is not timed.
"""

import sys
from pathlib import Path

import trafilatura

pages = [Path(path).read_text(encoding="utf-8") for path in sys.argv[1:]]
print("ready", flush=True)
for _ in sys.stdin:
    texts = [
        trafilatura.extract(
            page,
            url="https://example.com/page",
            output_format="markdown",
            include_links=True,
            include_tables=True,
            fast=True,
        )
        for page in pages
    ]
    print(sum(len(text or "") for text in texts), flush=True)
