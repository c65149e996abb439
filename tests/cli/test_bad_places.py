"""Paths and addresses that cannot be used give one line, and no credential."""

import pytest

GITOPS = ("gitops", "full-stack", "--engine", "helmfile")


@pytest.mark.parametrize("out", ["loop", "loop/inner"])
@pytest.mark.parametrize(
    "command", [("render", "full-stack"), ("package", "full-stack"), ("init",), GITOPS], ids=lambda words: words[0]
)
def test_a_link_that_loops_is_an_error_and_stays(volchart, tmp_path, command, out):
    (tmp_path / "loop").symlink_to("loop")
    volchart("init", "--out", "p.yaml")
    with (tmp_path / "p.yaml").open("a") as profile:
        profile.write("crds: {source: builtin}\n")
    words = ["p.yaml" if word == "full-stack" else word for word in command]
    last = volchart(*words, "--out", out, code=1).err.splitlines()[-1]
    assert last.startswith("error: ")
    assert "loop" in last
    assert (tmp_path / "loop").is_symlink()


@pytest.mark.parametrize(
    "address",
    [
        "https://localhost:1/hunter2@127.0.0.1:1/crds.yaml",
        "https://localhost:/hunter2@127.0.0.1:1/crds.yaml",
        "https://me:a@localhost/hunter2@127.0.0.1:1/crds.yaml",
        "https:/me:hunter2@127.0.0.1:1/crds.yaml",
        "me:hunter2@127.0.0.1:1/crds.yaml",
    ],
)
def test_a_mistyped_address_does_not_give_its_password_away(volchart, address):
    volchart("init")
    assert "hunter2" not in volchart("crds", "pull", "volchart.yaml", "--from", address, code=1).text
