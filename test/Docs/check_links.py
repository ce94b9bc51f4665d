"""check_links.py ROOT: reports broken links in README.md and docs/, and pages with no link to them.

A page under docs/ may link only within docs/, since that folder is installed alone.
"""

import re
import sys
from pathlib import Path

FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`]*`")
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    titles = HEADING.findall(prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def problems(root):
    readme, docs = root / "README.md", root / "docs"
    pages = sorted(docs.rglob("*.md"))
    linked = set()
    for page in [readme, *pages]:
        for path, anchor in LINK.findall(CODE.sub("", prose(page))):
            target = (page.parent / path).resolve() if path else page
            if not target.exists():
                yield page, f"there is no {path}"
            elif anchor and anchor not in anchors(target):
                yield page, f"{target.name} has no heading #{anchor}"
            elif page != readme and not target.is_relative_to(docs):
                yield page, f"{path} is outside docs/"
            if target != page:
                linked.add(target)
    yield from ((page, "nothing links to it") for page in pages if page not in linked)


if __name__ == "__main__":
    sys.exit(
        "\n".join(f"{page}: {why}" for page, why in problems(Path(sys.argv[1]).resolve())) or 0
    )
