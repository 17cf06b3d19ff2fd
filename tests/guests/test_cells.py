"""A cloud of two cells, each with its own database and conductor."""

from tests.guests.cloud import CELLS, tiny


def test_only_a_plan_that_knows_the_cells_keeps_within_them_and_none_is_made_while_one_is_down(cloud):
    lab = cloud.lab
    cloud.boot(tiny("one", "cmp04"), tiny("two", "cmp04"), disabled=["cmp05"])

    undeclared = cloud.run("plan", evenkeel_policy={"min_gain": 0, "max_moves": 1})
    assert undeclared.rc == 0, undeclared.output
    [move] = cloud.output("plan")["moves"]
    assert move["target"] in lab.state.settings.cells["cell1"]
    refused = cloud.run("apply")
    assert (refused.rc, cloud.moves()[move["server_name"]]["code"]) == (2, "request_refused"), refused.output
    cloud.assert_unharmed({"one": "cmp04", "two": "cmp04"})

    declared = cloud.run("plan", evenkeel_policy={**CELLS, "min_gain": 0})
    assert (declared.rc, cloud.output("plan")["moves"]) == (0, []), declared.output

    with lab.cell_down("cell2"):
        blind = cloud.run("plan", evenkeel_policy=CELLS)
    assert blind.rc == 2, blind.output
    assert "cannot reach the cell of cmp04" in blind.task("role_step").result["msg"]
