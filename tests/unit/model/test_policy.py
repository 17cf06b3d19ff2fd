"""Reading policies, alone and within a plan."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import MAX_RULES
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

RULE = {"servers": "db-.*", "never_with": "db-.*"}
BOTH_FORMS = {"affinity": {"a": {"never_with": "b", "always_with": "c"}}, "rules": [RULE]}


def test_an_empty_policy_balances_with_no_rule_or_cap():
    policy = read_policy(None)
    assert (policy.goal, policy.rules, policy.max_moves) == ("balance", (), None)
    assert policy.factor("vcpu_balance") > 0


def test_costs_replace_the_defaults_of_the_goal():
    assert read_policy({"costs": {"Memory-Balance": "2"}}).costs == {"memory_balance": 2.0}
    assert read_policy({"goal": "repair"}).costs == {"moves": 1.0}


def test_affinity_follows_rules_with_always_with_first():
    labels = [rule.label for rule in read_policy(BOTH_FORMS).rules]
    assert labels == ["db-.* never_with db-.*", "a always_with c", "a never_with b"]


@pytest.mark.parametrize("data", [BOTH_FORMS, {"costs": {}, "max_moves": 0, "min_gain": 0, "drain": "cmp01"}])
def test_a_plan_carries_its_policy_unchanged(data):
    policy = read_policy(data)
    assert read_plan({"moves": [], "policy": to_data(policy)}).policy == policy


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"max_move": 1}, "unknown key 'max_move'. Did you mean 'max_moves'?"),
        ({"goal": "tidy"}, "goal: 'tidy' is not supported. Choose from: balance,"),
        ({"goal": "drain"}, "drain: the goal is drain, but no host is named"),
        ({"costs": {"move": 1}}, "costs: 'move' is not supported. Did you mean 'moves'?"),
        ({"costs": {"moves": -1}}, "costs.moves: expected a number from 0"),
        ({"failover": "rack"}, "failover: expected true or false, found 'rack'. Or write a mapping with keys"),
        ({"costs": {"moves": 1, "Moves": 2}}, "costs: the key 'moves' is given twice"),
        ({"rules": [{"servers": "a"}]}, "rules[0]: a rule needs exactly one of always_with, never_with"),
        ({"rules": [RULE | {"always_with": "a"}]}, "rules[0]: a rule needs exactly one"),
        ({"rules": [RULE | {"servers": "*-db"}]}, "rules[0]: '*-db' is not a regular expression"),
        ({"rules": [RULE | {"servers": "\u201cdb\u201d"}]}, "rules[0]: \u201cdb\u201d is in curly quotes"),
        ({"rules": [RULE] * (MAX_RULES + 1)}, "1,001 rules are past the limit"),
        ({"affinity": {"(a|b)": {"never_with": "c"}}}, "affinity.(a|b): '(a|b)' captures 1 group(s) and 'c' captures"),
        ({"affinity": {"a": {"never": "b"}}}, "affinity.a: 'never' is not supported. Did you mean 'never_with'?"),
        ({"affinity": {"a": {}}}, "affinity.a: the rule is empty"),
    ],
)
def test_a_refusal_names_the_file_the_key_and_the_cure(data, message):
    with pytest.raises(InputError) as refusal:
        read_policy(data, "policy.yml")
    assert str(refusal.value).startswith(f"policy.yml: {message}")
