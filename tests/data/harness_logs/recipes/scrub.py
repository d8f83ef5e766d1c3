"""Copies the tools' output from the current folder to the folder given, without paths and tracebacks.

Run it with Inspect's Python: importing Inspect teaches zipfile to read and write zstd.
"""

import json
import sys
import zipfile
from pathlib import Path

import inspect_ai.log  # noqa: F401


def scrubbed(node):
    if isinstance(node, dict):
        return {key: "" if key.startswith("traceback") else scrubbed(value) for key, value in node.items()}
    if isinstance(node, list):
        return [scrubbed(item) for item in node]
    return node.replace(f"{Path.cwd()}/", "").replace(str(Path.cwd()), ".") if isinstance(node, str) else node


def rewritten(text):
    return json.dumps(scrubbed(json.loads(text)), ensure_ascii=False)


for harness, pattern in (
    ("promptfoo", "v[23].json*"),
    ("inspect", "*.eval"),
    ("inspect", "finished.json"),
    ("lm-eval", "lm/*/*"),
):
    for path in Path().glob(pattern):
        target = Path(sys.argv[1], harness, path.name)
        target.parent.mkdir(exist_ok=True)
        if path.suffix == ".eval":
            with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
                for member in old.infolist():
                    new.writestr(member.filename, rewritten(old.read(member)), member.compress_type)
        else:
            texts = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
            target.write_text("".join(rewritten(text) + "\n" for text in texts))
