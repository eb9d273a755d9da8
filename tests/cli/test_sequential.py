import pytest

import twd_cli

# `cheap` settles the rows with low or high; `dear` settles the others.
TABLE = "cheap,dear,n,d\nlow,x,4,no\nhigh,y,2,yes\nmid,x,2,yes\nmid,y,2,no\n"
RUN = "sequential t.csv --count n --costs c.csv --test-costs p.csv"


@pytest.fixture(autouse=True)
def files(twd):
    twd.write("t.csv", TABLE)
    twd.write("c.csv", "true,yes,no,defer\nyes,0,40,10\nno,40,0,10\n")
    twd.write("p.csv", "test,price\ncheap,1\ndear,5\n")


def flow(run):
    keys = ("attributes", "rows", "accepted", "deferred", "passed_on", "test_cost", "decision_cost")
    return [tuple(stage[key] for key in keys) for stage in run.json["stages"]]


def test_only_deferred_rows_pay_for_the_next_stage(twd):
    run = twd(f"{RUN} --stages cheap/dear --format json")
    assert flow(run) == [(["cheap"], 10, 6, 0, 4, 10, 0), (["dear"], 4, 4, 0, 0, 20, 0)]
    summary = run.json["summary"]
    assert (summary["mean_cost"], summary["at_once_mean_cost"], summary["baseline_cost"]) == (3, 6, 10)


def test_twd_picks_the_order(twd):
    run = twd(f"{RUN} --format json")
    assert [stage[0] for stage in flow(run)] == [["cheap"], ["dear"]]
    assert run.json["summary"]["exact"] is True


def test_a_test_is_paid_once_and_less_within_its_group(twd):
    twd.write("p.csv", "test,price,group,price_in_group\ncheap,4,blood,1\ndear,5,blood,2\n")
    assert twd(f"{RUN} --stages cheap/CHEAP,dear --format csv").column("twd_price") == ["4.0", "2.0"]


def test_going_on_only_where_it_pays(twd):
    twd.write("p.csv", "test,price\ncheap,1\ndear,11\n")
    assert "--pass-on worthwhile" in " ".join(twd(f"{RUN} --stages cheap/dear").out.split())
    run = twd(f"{RUN} --stages cheap/dear --pass-on worthwhile --format json")
    assert flow(run) == [(["cheap"], 10, 6, 4, 0, 10, 40), (["dear"], 0, 0, 0, 0, 0, 0)]


def test_no_test_pays(twd):
    twd.write("p.csv", "test,price\ncheap,100\ndear,100\n")
    assert flow(twd(f"{RUN} --format json")) == [([], 10, 0, 10, 0, 0, 100)]
    assert "No test pays" in twd(RUN).out


def test_costs_with_no_deferral_go_on_where_it_pays(twd):
    twd.write("c.csv", "true,yes,no\nyes,0,40\nno,40,0\n")
    assert twd(f"{RUN} --stages cheap/dear --format json").json["summary"]["mean_cost"] == 3
    assert "--defer" in twd(f"{RUN} --pass-on deferred", code=2).err


def test_each_row_with_its_stage(twd):
    run = twd(f"{RUN} --show rows --format csv")
    found = [(row["cheap"], row["twd_stage"], row["twd_action"], row["twd_test_cost"]) for row in run.rows]
    assert found == [
        ("low", "1", "no", "1.0"),
        ("high", "1", "yes", "1.0"),
        ("mid", "2", "yes", "6.0"),
        ("mid", "2", "no", "6.0"),
    ]


def test_with_all_attributes_in_one_stage_it_is_classify(twd, samples):
    files = f"{samples}/paper/table.csv --costs {samples}/paper/m0.csv --format json"
    staged, plain = twd(f"sequential {files} --stages a1,a2,a3,a4").json, twd(f"classify {files}").json
    for key in ("total_cost", "mean_cost", "loo_mean_cost", "baseline_cost", "deferred"):
        assert staged["summary"][key] == plain["summary"][key]


def test_a_slash_in_a_name_does_not_end_the_stage(twd):
    twd.write("t.csv", TABLE.replace("cheap", "mg/dl"))
    run = twd("sequential t.csv --count n --costs c.csv --stages mg/dl/dear --format csv")
    assert run.column("twd_attributes") == ["mg/dl", "dear"]


@pytest.mark.parametrize(
    ("stages", "code", "advice"),
    [("cheap//dear", 2, "no test"), ("cheap/d", 2, "not an attribute"), ("cheap/deer", 1, "cheap, dear")],
)
def test_bad_stages(twd, stages, code, advice):
    assert advice in twd(f"{RUN} --stages {stages}", code=code).err


def test_the_cost_gate_counts_the_tests(twd):
    loo_cost = twd(f"{RUN} --format json").json["summary"]["loo_mean_cost"]
    assert loo_cost == 3
    assert "Gate passed" in twd(f"{RUN} --max-cost 3").err
    assert "Gate failed" in twd(f"{RUN} --max-cost 2.9", code=3).err


def test_from_python():
    result = twd_cli.sequential("t.csv", "c.csv", stages=[["cheap"], "dear"], test_costs="p.csv", count="n")
    assert result["stages"]["twd_passed_on"].tolist() == [4, 0]
