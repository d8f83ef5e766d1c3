import json
from pathlib import Path

from tests.cli.running import shell, table, write


def test_the_whole_loop_with_the_installed_command(empty_folder):
    write("results.csv", table("model,task_id,passed,cost", (("new", n, n < 150, 0.1) for n in range(200))))
    shell("git init -q -b main && engine init results.csv")
    assert shell("engine decide", code=1).out.startswith("NO-GO")
    shell("git add . && git commit -qm 'Add a policy' && git switch -qc looser")

    policy = Path("policies/results.yaml")
    write(policy, policy.read_text().replace("at_least: 80%", "at_least: 60%"))
    diff = json.loads(shell("engine diff --base main --format json --fail-on-looser", code=1).out)
    assert diff["verdict"] == {"old": "no-go", "new": "go"}
    assert diff["changes"]["gates.good-enough"]["effect"] == "looser"
    assert shell("engine decide").out.startswith("GO")
    shell("git add . && git commit -qm 'Loosen the gate' && git switch -q main && git merge -q --no-ff looser -m Merge")

    shell("engine site build && engine verify")
    records = list(Path("site").rglob("decision.json"))
    assert sorted(json.loads(record.read_text())["verdict"] for record in records) == ["go", "no-go"]
    history = "".join(page.read_text() for page in Path("_site/decisions/results").glob("index.html"))
    assert all(record.parent.name in history for record in records) and "looser" in history.lower()
    assert shell("git status --porcelain").out == ""
