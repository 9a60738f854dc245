from tests.review.team import forge


def test_the_checked_out_store_grows_in_step_with_an_approvals_files(team):
    def store_bytes():
        return sum(map(int, team.work.git("ls-tree", "-r", "--format=%(objectsize)", "forge-reviews").split()))

    totals = []
    for count in (150, 600):
        team.branch(f"files-{count}", {f"{count}/{number}": f"{number}\n" for number in range(count)})
        team.approve("--no-push")
        assert forge(team.work, "check", "--range", "main..HEAD").code == 0
        totals.append(store_bytes())
    small, large = totals[0], totals[1] - totals[0]
    assert small < large < 6 * small
