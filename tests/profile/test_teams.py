"""Teams, their files, aliases and taints: what is read, and where each mistake is reported."""

import textwrap
from pathlib import Path

import pytest

from tests.profiles import problems_of
from volchart.errors import MOST_GUESSES
from volchart.profile.load import load_profile
from volchart.profile.teams import MAX_TEAMS

HEAD = """\
apiVersion: volchart/v1
name: test
type: full-stack
volcano: {version: 1.15.1}
schedulers:
- {name: volcano, nodePool: {label: pool, values: [general]}, queues: [{name: closed, namespaces: [other]}]}
- {name: spark, nodePool: {label: pool, values: [spark]}, queues: [{name: adhoc}], route: {namespaces: [routed]}}
- {name: packed, nodePool: {label: pool, values: [packed]}, engine: kube-scheduler, version: 1.34.3}
"""
ADS = "teams: [{name: ads, scheduler: spark, namespaces: [ads], queues: [{name: ads, capability: {cpu: 8}}]}]\n"
SEARCH = "name: search\nnamespaces: [search]\nqueues:\n- name: search\n"


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return folder / "profile.yaml"


def with_team_file(folder, content):
    return write(folder, {"profile.yaml": f"{HEAD}{ADS}teamsFrom: [teams/*.yaml]\n", "teams/search.yaml": content})


def team_problems(path):
    """The schedulers' own queues have no shares, which is not what these tests are about."""
    return [each for each in problems_of(path) if each.rule != "starving-queue"]


def only_problem(path):
    (problem,) = team_problems(path)
    return (Path(problem.location.file).name, problem.location.line, problem.location.key), str(problem)


# A team's file; then the line, the key and words of its one problem.
TEAM_ERRORS = [
    (SEARCH.replace("[search]", "\n- search\n- ads"), 4, "namespaces[1]", 'by the team "ads" at'),
    (SEARCH + "- name: ads\nscheduler: spark\n", 5, "queues[1].name", "a queue has one owner"),
    (SEARCH + "- name: closed\n", 5, "queues[1].name", 'by the team "search" here, and by the scheduler "volcano"'),
    (SEARCH + "- other\n", 5, "queues[1]", 'put keys under it, such as "name"'),
    (SEARCH + "- name: default\n", 5, "queues[1].name", 'no team may own "default"'),
    (SEARCH + "  namespaces: [ads]\n", 5, "queues[0].namespaces", "has the team's namespaces"),
    (SEARCH + "  capability: {cpus: 4}\n", 5, "queues[0].capability.cpus", 'did you mean "cpu"'),
    (SEARCH + "  capability: {cpu: 4}\n  deserved: {cpu: 5}\n", 6, "queues[0].deserved.cpu", "above the queue's"),
    (SEARCH + "  parent: nowhere\n", 5, "queues[0].parent", "nowhere"),
    (SEARCH + "- {name: child, parent: search}\n", 4, "queues[0]", "list one of its children first"),
    (SEARCH + "scheduler: sprak\n", 5, "scheduler", 'did you mean "spark"'),
    (SEARCH + "scheduler: packed\n", 5, "scheduler", "is not a Volcano scheduler"),
    (SEARCH + "sharedQueues: [adhok]\n", 5, "sharedQueues[0]", 'did you mean "adhoc"'),
    (SEARCH + "sharedQueues: [ads]\n", 5, "sharedQueues[0]", 'belongs to the team "ads"'),
    (SEARCH + "sharedQueues: [search]\n", 5, "sharedQueues[0]", "the team's own queue"),
    (SEARCH + "sharedQueues: [closed]\n", 5, "sharedQueues[0]", 'no work from the namespace "search"'),
    (SEARCH + "capture: everything\n", 5, "capture", "all"),
    (SEARCH + "group: [a]\n", 5, "group", 'did you mean "groups"'),
    (SEARCH + "groups: ['system:authenticated']\n", 5, "groups[0]", "would let everyone"),
    (SEARCH.replace("[search]", "[kube-system]"), 2, "namespaces[0]", "belongs to Kubernetes"),
    (SEARCH.replace("[search]", "[spark-system]"), 2, "namespaces[0]", 'holds the release "spark-scheduler"'),
    (SEARCH.replace("[search]", "[routed]"), 2, "namespaces[0]", 'is routed to "spark"'),
    (SEARCH.replace("[search]", "search"), 2, "namespaces", 'write it as ["search"]'),
    (SEARCH.replace("name: search", "name: ads", 1), 1, "name", 'the team name "ads"'),
    ("# Search.\nname: search\nnamespaces: [search]\n", 2, "queues", "a team needs a queue"),
    ("name: search\nqueues: [{name: search}]\n", 1, "namespaces", "is required"),
    ("name: search\nnamespaces: [search]\nsharedQueues: [adhoc]\n", 3, "sharedQueues[0]", 'belong to "volcano"'),
    ("# Search.\nteams: []\n", 2, "", "so it is not a team"),
    ("name: search\nname: again\n", 2, "", "name"),
]


@pytest.mark.parametrize(("content", "line", "key", "words"), TEAM_ERRORS, ids=[case[3] for case in TEAM_ERRORS])
def test_a_mistake_in_a_teams_file_is_reported_there(tmp_path, content, line, key, words):
    place, text = only_problem(with_team_file(tmp_path, content))
    assert place == ("search.yaml", line, key)
    assert words in text


def added(settings, pool=""):
    return f"- {{name: ray, queues: [{{name: rl}}], nodePool: {{label: pool, values: [ray], {pool}}}, {settings}}}"


PROFILE_ERRORS = [
    ("teamsFrom: [teams/*.yml]", "teamsFrom[0]", "matches no file"),
    ("teamsFrom: ['teams/**/*.yaml']", "teamsFrom[0]", "give each level a pattern"),
    ("teamsFrom: teams/*.yaml", "teamsFrom", 'write it as ["teams/*.yaml"]'),
    ("teams: [{name: a, namespaces: [a], queues: [{name: adhoc}]}]", "schedulers[1].queues[0].name", "one owner"),
    (added("aliases: [default-scheduler]"), "schedulers[3].aliases[0]", "capture: all"),
    (added("aliases: [old, old]"), "schedulers[3].aliases[1]", 'has the name "old" already'),
    (added("ownership: {dispatch: queue, view: shared}"), "schedulers[3].ownership.view", "needs the private view"),
    (added("", "taints: [{key: volchart.io/dedicated}]"), "schedulers[3].nodePool.taints[0]", "`dedicated: true`"),
    (added("", "taints: [{key: a}, {key: a}]"), "schedulers[3].nodePool.taints[1]", "is listed twice"),
    (added("", "taints: [{key: a, effect: noschedule}]"), "schedulers[3].nodePool.taints[0].effect", '"NoSchedule"'),
]


@pytest.mark.parametrize(("text", "key", "words"), PROFILE_ERRORS, ids=[case[2] for case in PROFILE_ERRORS])
def test_a_mistake_in_the_profile_is_reported_with_its_line(tmp_path, text, key, words):
    path = write(tmp_path, {"profile.yaml": f"{HEAD}{text}\n", "teams/search.yaml": SEARCH})
    (problem,) = (each for each in problems_of(path) if words in str(each))
    assert (problem.severity, problem.location.key) == ("error", key)
    assert "profile.yaml:9" in str(problem)


def test_every_teams_mistakes_come_at_once(tmp_path):
    path = with_team_file(tmp_path, SEARCH + "capture: some\n")
    write(tmp_path, {"teams/broken.yaml": "name: [\n", "teams/list.yaml": "- name: a\n", "teams/folder.yaml/a": ""})
    files = {Path(problem.location.file).name for problem in problems_of(path)}
    assert files == {"search.yaml", "broken.yaml", "list.yaml", "folder.yaml"}


@pytest.mark.parametrize("content", [SEARCH, "name: search\nnamespace: search\ngroups: [searchers]\n"])
def test_a_teams_file_is_not_taken_for_a_profile(tmp_path, content):
    with_team_file(tmp_path, content)
    assert "holds a team, and not a profile" in only_problem(tmp_path / "teams/search.yaml")[1]


def test_a_team_that_is_on_one_scheduler_twice_is_one_mistake(tmp_path):
    again = "name: ads\nscheduler: spark\nnamespaces: [more]\nqueues: [{name: more, capability: {cpu: 1}}]\n"
    assert 'the team name "ads"' in only_problem(with_team_file(tmp_path, again))[1]


def test_the_starter_profile_takes_dispatch_by_queue(tmp_path):
    path = write(tmp_path, {"profile.yaml": "extends: full-stack\nname: test\nownership: {dispatch: queue}\n"})
    assert problems_of(path) == []


@pytest.mark.parametrize(
    "mistake",
    ["sharedQueues: [adhok], queues: [{name: NAME}]", "queues: [{name: NAME, parent: adhok}]", "scheduler: sprak"],
)
def test_only_the_first_unknown_names_are_compared_with_every_name(tmp_path, mistake):
    teams = (f"- {{name: NAME, namespaces: [NAME], {mistake}}}\n".replace("NAME", f"t{n}") for n in range(50))
    path = write(tmp_path, {"profile.yaml": f"{HEAD}teams:\n{''.join(teams)}"})
    errors = [str(each) for each in problems_of(path) if each.severity == "error"]
    assert (len(errors), sum("did you mean" in each for each in errors)) == (50, MOST_GUESSES)


def test_a_dedicated_pool_that_many_share_is_one_mistake_for_each(tmp_path):
    pool = "nodePool: {label: pool, values: [one], dedicated: true}"
    more = "".join(f"- {{name: s{n}, {pool}, queues: [{{name: q{n}}}]}}\n" for n in range(6))
    path = write(tmp_path, {"profile.yaml": f"{HEAD}{more}ownership: {{dispatch: queue}}\n"})
    assert sum(each.rule == "pool-not-dedicated" for each in problems_of(path)) == 6


def test_a_deserved_share_holds_a_team_back_only_with_reclaim(tmp_path):
    path = with_team_file(tmp_path, SEARCH + "  deserved: {cpu: 8}\nscheduler: spark\n")
    assert "other teams then get nothing" in only_problem(path)[1]
    path.write_text(path.read_text().replace("{name: spark,", "{name: spark, actions: [enqueue, allocate, reclaim],"))
    assert team_problems(path) == []


def test_a_team_that_can_fill_a_shared_pool_is_warned_of(tmp_path):
    place, text = only_problem(with_team_file(tmp_path, SEARCH + "scheduler: spark\n"))
    assert place == ("search.yaml", 4, "queues[0]")
    assert "other teams then get nothing" in text
    assert team_problems(with_team_file(tmp_path, SEARCH + "  capability: {cpu: 8}\nscheduler: spark\n")) == []


@pytest.mark.parametrize(
    "saved",
    [SEARCH.encode("utf-8-sig"), SEARCH.encode("utf-16"), SEARCH.replace("\n", "\r\n").encode(), f"---\n{SEARCH}"],
    ids=["bom", "utf-16", "crlf", "document-marker"],
)
def test_a_teams_file_means_the_same_however_it_was_saved(tmp_path, saved):
    clean = load_profile(with_team_file(tmp_path, SEARCH)).profile.teams
    assert load_profile(with_team_file(tmp_path, saved)).profile.teams == clean


def test_patterns_count_from_the_file_that_names_them_and_add_up_through_extends(tmp_path):
    files = {
        "base/base.yaml": f"{HEAD}teamsFrom: [teams/*.yaml, teams/search.yaml]\n",
        "base/teams/search.yaml": SEARCH,
        "base/teams/.search.yaml": "an editor's copy",
        "teams/maps.yaml": SEARCH.replace("search", "maps"),
        "teams/search.yaml": "name: search\nqueues: [{name: search, capability: {cpu: 4}}]\n",
    }

    def teams(keys):
        path = write(tmp_path, files | {"profile.yaml": f"extends: base/base.yaml\nname: test\n{keys}\n"})
        return {
            team.name: (team.namespaces, len(team.queues[0].capability)) for team in load_profile(path).profile.teams
        }

    assert teams("") == {"search": (["search"], 0)}
    assert teams("teamsFrom: [teams/*.yaml]") == {"search": (["search"], 1), "maps": (["maps"], 0)}
    assert teams("teams: [{name: search, remove: true}]") == {}
    assert teams("teamsFrom: null") == {}


def test_a_team_file_in_another_folder_is_named_by_its_shortest_true_path(tmp_path):
    files = {"real/lab/profile.yaml": f"{HEAD}teamsFrom: [../search.yaml]\n", "real/search.yaml": f"{SEARCH}typo: 1\n"}
    write(tmp_path, files)
    (tmp_path / "link").symlink_to(tmp_path / "real/lab")
    for folder, named in (("real/lab", "real/search.yaml"), ("link", "link/../search.yaml")):
        (problem,) = team_problems(tmp_path / folder / "profile.yaml")
        assert problem.location.file == str(tmp_path / named)


def test_too_many_files_or_bytes_are_refused(tmp_path):
    path = with_team_file(tmp_path, SEARCH)
    write(tmp_path, {f"teams/{name}.yaml": "#" * 1_100_000 for name in "ab"})
    assert "larger than the limit of 2 MiB" in only_problem(path)[1]
    write(tmp_path, {f"teams/{number}.yaml": "" for number in range(MAX_TEAMS)})
    assert f"more files than the limit of {MAX_TEAMS}" in only_problem(path)[1]
