"""Profiles and CRD sources as people really save them, and files past the limits."""

import json
import resource
import subprocess

import pytest
import yaml

from tests.bed import official_objects
from tests.bed.cli import PROGRAM
from tests.profiles import problems_of, stack_of, write_profile
from volchart.charts.output import output_files
from volchart.files.reading import MIB
from volchart.releases.stack import load_stack

CLEAN = """\
apiVersion: volchart/v1
name: prod
type: scheduler-only
volcano:
  version: 1.15.1
schedulers:
  - name: spark
    replicas: 2
    podAnnotations:
      owner: Zoë
    queues:
      - name: etl
        capability: {cpu: 64}
      - name: adhoc
        capability: {cpu: 64}
"""
ANCHORED = CLEAN.replace("- name: etl", "- &queue\n        name: etl").partition("- name: adhoc")[0]

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "markers": lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
    "trailing-marker": lambda text: f"{text}---\n".encode(),
    "comments": lambda text: f"# Données\n\n{text}  # fin\n".encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "json": lambda text: json.dumps(yaml.load(text, yaml.CSafeLoader)).encode(),
    "json-with-tabs": lambda text: json.dumps(yaml.load(text, yaml.CSafeLoader), indent="\t").encode(),
}
TYPED = {
    "merge-key": ANCHORED + "- {<<: *queue, name: adhoc}\n",
    "redefined-anchor": ANCHORED.replace("prod", "&queue prod") + "- {<<: *queue, name: adhoc}\n",
    "leading-v": CLEAN.replace("1.15.1", "v1.15.1"),
    "quoted-numbers": CLEAN.replace("64", '"64"').replace(": 2", ': "2"'),
    "blank-key": CLEAN + "defaults:\n",
}


def files_of(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return output_files(load_stack(path))


@pytest.mark.parametrize("variant", [*SAVED, *TYPED])
def test_a_profile_gives_the_same_charts_however_it_was_saved(tmp_path, variant):
    content = SAVED[variant](CLEAN) if variant in SAVED else TYPED[variant].encode()
    assert files_of(tmp_path / "mes données/a b.yml", content) == files_of(tmp_path / "clean.yaml", CLEAN.encode())


@pytest.mark.parametrize("variant", SAVED)
def test_a_crd_source_gives_the_same_chart_however_it_was_saved(tmp_path, variant):
    (crd,) = [each for each in official_objects("1.12.4") if each["metadata"]["name"] == "queues.scheduling.volcano.sh"]
    others = [
        each["metadata"]["name"] for each in official_objects("1.12.4", "CustomResourceDefinition") if each != crd
    ]
    (tmp_path / "mes CRD").mkdir()
    (tmp_path / "mes CRD/queues.yml").write_bytes(SAVED[variant](yaml.safe_dump(crd)))
    stack = stack_of(tmp_path, version="1.12.4", type="crds-only", crds={"source": "mes CRD", "skip": others})
    assert [each["spec"] for each in stack.releases[0].crds] == [crd["spec"]]


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (b"", 0, "is empty"),
        (b"# only a comment\n", 0, "is empty"),
        (CLEAN.encode("latin-1"), 10, "save it as UTF-8"),
        (b"\x89PNG\r\n\x1a\n\x00", 1, "is not UTF-8 text"),
        (b"a: \x00", 0, "is not readable text"),
        (CLEAN.replace("  version", "\tversion").encode(), 5, "has a tab"),
        ((CLEAN + "name: again\n").encode(), 16, 'duplicate key "name", first given on line 2'),
        ((CLEAN + "---\n" + CLEAN).encode(), 17, "has a second YAML document"),
        (b"- a\n- b\n", 1, "must hold keys and values"),
        (CLEAN.replace("Zoë", "*owner").encode(), 10, "the alias *owner has no anchor"),
        (CLEAN.replace("Zoë", "&an.owner x").encode(), 10, "name an anchor with only"),
        (CLEAN.replace("Zoë", "!secret x").encode(), 10, "unknown YAML tag"),
        (CLEAN.replace("Zoë", "{{ owner }}").encode(), 10, "quote text that starts with {"),
        (CLEAN.replace("Zoë", '"\\e[0m"').encode(), 10, "control character U+001B"),
        (CLEAN.replace("volcano:", "Volcano:").encode(), 4, 'did you mean "volcano"?'),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, content, line, words):
    (tmp_path / "p.yaml").write_bytes(content)
    assert [problem.location.line for problem in problems_of(tmp_path / "p.yaml") if words in str(problem)] == [line]


def test_a_folder_or_a_mistyped_name_is_explained(volchart, tmp_path):
    write_profile(tmp_path / "prod", name="prod")
    assert "prod: is a folder, not a file" in volchart("validate", "prod", code=1).err
    assert 'did you mean "prod/prod.yaml"?' in volchart("validate", "prod/prod.yml", code=1).err
    assert 'did you mean "full-stack"?' in volchart("validate", "fullstack", code=1).err


def laughs(first):
    return f"a0: &a0 {first}\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


TOO_MUCH = {
    "size": (lambda: "#" * 33 * MIB, "is larger than the limit"),
    "nesting": (lambda: "a: " + "[" * 100_000, "nested deeper than the limit of 100"),
    "nesting-through-aliases": (
        lambda: "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} {'[' * 90}*a{n}{']' * 90}\n" for n in range(40)),
        "nested deeper than the limit of 100",
    ),
    "duplicates": (lambda: "a: 1\n" * 200_000, 'duplicate key "a"'),
    "aliases": (lambda: laughs("x"), "aliases expand past the limit"),
    "long-aliases": (lambda: laughs("x" * MIB), "aliases expand past the limit"),
    "recursion": (lambda: "a: &a [*a]", "inside its own anchor"),
}


@pytest.mark.parametrize("role", ["profile", "crd-source"])
@pytest.mark.parametrize("excess", TOO_MUCH)
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_processor_time(tmp_path, role, excess):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (300 * MIB, 300 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    make, words = TOO_MUCH[excess]
    (path := tmp_path / "big.yaml").write_text(make())
    profile = path if role == "profile" else write_profile(tmp_path, crds={"source": path.name})
    done = subprocess.run([PROGRAM, "validate", profile], preexec_fn=capped, capture_output=True, text=True)
    assert (done.returncode, words in done.stderr) == (1, True), done.stderr


def test_counts_past_a_limit_are_refused(tmp_path):
    many = [{"name": f"n{number}"} for number in range(1001)]
    for keys in ({"schedulers": many}, {"schedulers": [{"name": "volcano", "queues": many}]}):
        assert [each.message for each in problems_of(write_profile(tmp_path, **keys))] == [
            "is longer than the limit of 1000"
        ]
