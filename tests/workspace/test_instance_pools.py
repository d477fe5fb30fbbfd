"""Instance pools and instance profiles."""

from databricks.sdk.errors import InvalidParameterValue, NotFound, ResourceAlreadyExists
from databricks.sdk.service import compute as c
from wire_checks import CLUSTER, arguments, assert_holds, refused


def test_pools(w):
    pools = w.instance_pools
    fields = {
        "instance_pool_name": "p",
        "node_type_id": "m5d.large",
        "custom_tags": {"k": "v"},
        "disk_spec": {"disk_count": 1},
        "max_capacity": 5,
        "min_idle_instances": 1,
        "preloaded_spark_versions": [CLUSTER["spark_version"]],
    }
    id = pools.create(**arguments(c.GetInstancePool, fields)).instance_pool_id
    assert_holds(list(pools.list()), [fields | {"idle_instance_autotermination_minutes": 60}])
    refused(InvalidParameterValue, pools.create, "p", "m5d.large", match="already exists")
    refused(InvalidParameterValue, pools.edit, id, "p", "i3.xlarge")
    pools.edit(id, "q", "m5d.large")
    edited = pools.get(id)
    assert (edited.max_capacity, edited.custom_tags) == (None, {"k": "v"})
    cluster = w.clusters.create_and_wait(CLUSTER["spark_version"], instance_pool_id=id)
    assert (cluster.node_type_id, cluster.driver_instance_pool_id) == ("m5d.large", id)
    pools.delete(id)
    refused(NotFound, pools.get, id)


def test_profiles(w):
    profiles, account = w.instance_profiles, "arn:aws:iam::123456789012"
    arn, role = f"{account}:instance-profile/a", f"{account}:role/a"
    profiles.add(arn, skip_validation=True)
    refused(ResourceAlreadyExists, profiles.add, arn)
    refused(InvalidParameterValue, profiles.add, role)
    profiles.edit(arn, iam_role_arn=role, is_meta_instance_profile=True)
    assert list(profiles.list()) == [c.InstanceProfile(arn, role, True)]
    profiles.remove(arn)
    refused(NotFound, profiles.remove, arn)
