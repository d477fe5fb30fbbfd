"""Cluster policies and their families."""

import json

import pytest
from databricks.sdk.errors import InvalidParameterValue, NotFound
from databricks.sdk.service import compute as c
from wire_checks import CLUSTER, assert_holds, refused


def policy(w, rules, name="p", **fields):
    return w.cluster_policies.create(name=name, definition=json.dumps(rules), **fields).policy_id


def test_policy_life_cycle(w):
    fields = {"name": "b", "definition": "{ }", "description": "d", "max_clusters_per_user": 1}
    id = w.cluster_policies.create(**fields).policy_id
    assert_holds(w.cluster_policies.get(id), fields)
    refused(InvalidParameterValue, w.cluster_policies.create, match="already exists", **fields)
    refused(InvalidParameterValue, policy, w, {"num_workers": {"type": "odd"}})
    w.clusters.create(**CLUSTER, policy_id=id)
    refused(InvalidParameterValue, w.clusters.create, **CLUSTER, policy_id=id, match="at most 1")
    policy(w, {}, name="a")
    listed = w.cluster_policies.list(
        sort_column=c.ListSortColumn.POLICY_NAME, sort_order=c.ListSortOrder.ASC
    )
    assert [it.name for it in listed] == ["a", "b"]
    w.cluster_policies.delete(id)
    refused(NotFound, w.cluster_policies.get, id)


@pytest.mark.parametrize(
    ("path", "rule", "passes"),
    [
        ("num_workers", {"type": "fixed", "value": 1}, True),
        ("num_workers", {"type": "fixed", "value": 2}, False),
        ("num_workers", {"type": "range", "minValue": 2}, False),
        ("num_workers", {"type": "range", "maxValue": 1}, True),
        ("num_workers", {"type": "forbidden"}, False),
        ("node_type_id", {"type": "allowlist", "values": ["m5.large"]}, False),
        ("node_type_id", {"type": "blocklist", "values": ["m5.large"]}, True),
        ("spark_version", {"type": "regex", "pattern": "15"}, False),
        ("spark_version", {"type": "regex", "pattern": "15.*"}, True),
        ("custom_tags.team", {"type": "unlimited"}, False),
        ("custom_tags.team", {"type": "unlimited", "isOptional": True}, True),
        ("cluster_type", {"type": "fixed", "value": "job"}, False),
    ],
)
def test_a_cluster_must_meet_its_policy(w, path, rule, passes):
    fields = CLUSTER | {"policy_id": policy(w, {path: rule})}
    if passes:
        assert w.clusters.create_and_wait(**fields).policy_id == fields["policy_id"]
    else:
        refused(InvalidParameterValue, w.clusters.create, match=path, **fields)


def test_fixed_values_defaults_and_compliance(w):
    minutes = {"type": "unlimited", "defaultValue": 30, "isOptional": True}
    rules = {"spark_conf.a.b": {"type": "fixed", "value": True}, "autotermination_minutes": minutes}
    id = policy(w, rules)
    plain = w.clusters.create_and_wait(**CLUSTER, policy_id=id)
    assert (plain.spark_conf, plain.autotermination_minutes) == ({"a.b": "true"}, 0)
    filled = w.clusters.create_and_wait(**CLUSTER, policy_id=id, apply_policy_default_values=True)
    assert filled.autotermination_minutes == 30
    compliance = w.policy_compliance_for_clusters
    assert compliance.get_compliance(plain.cluster_id).is_compliant
    w.cluster_policies.edit(id, name="p", definition='{"num_workers": {"type": "forbidden"}}')
    found = [list(it.violations) for it in compliance.list_compliance(id, page_size=1)]
    assert found == [["num_workers"]] * 2


def test_a_policy_from_a_family(w):
    assert len(list(w.policy_families.list(max_results=1))) == 4
    overrides = {"num_workers": {"type": "fixed", "value": 2}}
    id = w.cluster_policies.create(
        name="p",
        policy_family_id="personal-vm",
        policy_family_definition_overrides=json.dumps(overrides),
    ).policy_id
    family = json.loads(w.policy_families.get("personal-vm").definition)
    assert json.loads(w.cluster_policies.get(id).definition) == family | overrides
    refused(NotFound, w.policy_families.get, "missing")
