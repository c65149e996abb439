from tests.manual import run_page


def test_the_ownership_page_runs(tmp_path):
    run_page("docs/ownership.md", tmp_path)


def test_the_teams_page_runs(tmp_path):
    run_page("docs/teams.md", tmp_path)
