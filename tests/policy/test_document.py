import pytest

from engine.policy.document import DEEPEST_NESTING, MOST_BYTES
from engine.policy.loading import PolicyError, load_policy
from tests.policy.writing import policy, problems, read, text


def test_keys_and_names_are_text_whatever_they_look_like():
    found = policy(candidates="{no: {}, 4.10: {}, 007: {}, null: {}}", decide="{incumbent: no, candidate: 4.10}")
    assert list(found.candidates) == ["no", "4.10", "007", "null"]
    assert (found.decide.incumbent, found.decide.candidate) == ("no", "4.10")


@pytest.mark.parametrize(
    ("written", "fact"),
    [("no", "no"), ("1e-3", 0.001), ("010", "010"), ("12:30", "12:30"), ("2026-01-02", "2026-01-02"), ("TRUE", True),
     ("3", 3), ("15%", 0.15), ("'3'", "3"), ("~", None), (".nan", ".nan"), ("9007199254740993", "9007199254740993"),
     (r'"\ud83d\ude00"', "😀")],
)  # fmt: skip
def test_scalars_read_as_in_json(written, fact):
    found = policy(candidates=f"{{A: {{x: {written}}}}}").candidates["A"]["x"]
    assert (found, type(found)) == (fact, type(fact))


def test_a_label_keeps_its_zero():
    assert policy(candidates="{A: {label: 4.10}}").candidates["A"]["label"] == "4.10"


@pytest.mark.parametrize(("percentage", "number"), [("15%", "0.15"), ("0.7%", "0.007"), ("57 %", "5.7e-1")])
def test_a_percentage_is_exactly_its_number(percentage, number):
    one, other = (policy(gates=f"{{q: {{metric: success_rate, at_least: {each}}}}}") for each in (percentage, number))
    assert one.canonical() == other.canonical()


@pytest.mark.parametrize(
    ("extra", "place", "says"),
    [
        ("gates: {}", "4:1", "Duplicate key `gates`: it is on line 3 too"),
        ("candidates: {A: {price: 1,200}}", "4:27", "`price` is cut short here. Write the number without it"),
        ("metrics: {m: {mean: coalesce(a, 0), direction: max}}", "4:33", "Quote the value"),
        ("replacement: {max_success_drop:0}", "4:15", "with a space after `:`"),
        ("title: &a x", "4:8", "Anchors and aliases"),
        ("slices: [*.csv]", "4:11", "put it in quotes"),
        ("title: !!python/name:os.system x", "4:8", "tags are not read"),
        ("---\ntitle: x", "4:1", "A second document"),
        ("decide:\n\tcandidate: B", "5:1", "spaces, not tabs"),
        ("title: Ship: yes?", "4:12", "put it in quotes"),
        ("decide: {candidate: B\ntitle: x", "4:9", "Close the bracket"),
        ("title: 'open", "4:8", "Close the quote"),
        ('title: "a\\d"', "4:8", "single quotes"),
        ('title: "\\ud83d"', "4:8", "half a character"),
        ('title: "\\0"', "4:8", "NUL"),
        ('title: "\\UFFFFFFFF"', "1:1", "not valid YAML"),
        ("title: a\x01", "4:9", "U+0001"),
        ("title：中文\n", "4:1", "a plain colon"),
        ("[a]: b", "4:1", "A key must be a name"),
        ("title: " + "[" * 5000, f"4:{7 + DEEPEST_NESTING}", "nested more than"),
        ("#" * MOST_BYTES, "1:1", "over the limit of 256 KB"),
    ],
    ids=lambda value: value[:20],
)
def test_yaml_that_would_be_misread_is_refused(extra, place, says):
    (problem,) = problems(text() + extra)
    assert problem.startswith(f"p.yaml:{place}: ")
    assert says in problem


@pytest.mark.parametrize("source", ["", "# nothing\n", "- data\n", "candidate,task\nA,1\n"])
def test_other_files_are_no_policy(source):
    assert "This is not a policy" in problems(source)[0]


def test_a_policy_as_windows_saves_it(tmp_path):
    path = tmp_path / "p.yaml"
    path.write_bytes(b"\xef\xbb\xbf" + text(title="模型").replace("\n", "\r\n").encode())
    loaded = load_policy(path)
    assert loaded.policy == read(text(title="模型"))
    assert loaded.place(["gates", "q", "where"]) == f"{path}:3:9"


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "gbk.yaml").write_bytes(text(title="模型").encode("gbk"))
    (tmp_path / "folder.yaml").mkdir()
    (tmp_path / "large.yaml").write_text("模" * MOST_BYTES, encoding="utf-8")
    said = {"gbk": ":4:1: .*Save it as UTF-8", "folder": "not a file", "gone": "Check the path", "large": "limit"}
    for name, says in said.items():
        with pytest.raises(PolicyError, match=f"{name}.yaml.*{says}"):
            load_policy(tmp_path / f"{name}.yaml")
