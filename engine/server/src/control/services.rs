//! `GET /_minilake/services`: coverage summed up by the groups that users know.

use std::collections::BTreeMap;

use minilake_services::Api;
use schemars::JsonSchema;
use serde::Serialize;

/// Each group and the SDK services in it.
const GROUPS: &[(&str, &[&str])] = &[
    ("alerts", &["Alerts"]),
    ("cluster_policies", &["ClusterPolicies"]),
    ("clusters", &["Clusters"]),
    ("dbfs", &["Dbfs"]),
    ("files", &["Files", "FileTransfers"]),
    ("grants", &["Grants"]),
    ("identity", &["CurrentUser", "HostMetadata", "OAuth"]),
    ("instance_pools", &["InstancePools"]),
    ("jobs", &["Jobs"]),
    ("permissions", &["Permissions"]),
    ("preview_sql", &["AlertsLegacy", "Dashboards", "DataSources", "QueriesLegacy"]),
    ("saved_queries", &["Queries"]),
    ("scim", &["GroupsV2", "ServicePrincipalsV2", "UsersV2"]),
    ("secrets", &["Secrets"]),
    ("sql_statements", &["SqlSessions", "StatementExecution"]),
    ("sql_warehouses", &["Warehouses"]),
    ("tokens", &["Tokens"]),
    ("unity_catalog", &["Catalogs", "Functions", "Metastores", "Schemas", "Tables", "Volumes"]),
    ("workspace", &["Workspace", "WorkspaceFiles"]),
    ("workspace_admin", &["GitCredentials", "GlobalInitScripts", "IpAccessLists", "WorkspaceConf"]),
];

/// The group of every other service.
const REST: &str = "catchall";

#[derive(Serialize, JsonSchema)]
pub(super) struct Services {
    services: BTreeMap<&'static str, Service>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Service {
    /// Whether any of its operations is implemented.
    registered: bool,
    implemented: usize,
    operations: usize,
}

impl Services {
    pub fn of(api: &Api) -> Self {
        let mut services = BTreeMap::<_, Service>::new();
        for row in api.coverage() {
            let group =
                GROUPS.iter().find(|(_, members)| members.contains(&row.operation.id.service));
            let service = services.entry(group.map_or(REST, |(name, _)| *name)).or_default();
            service.registered |= row.fidelity.is_some();
            service.implemented += usize::from(row.fidelity.is_some());
            service.operations += 1;
        }
        Self { services }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_of_a_group_is_in_the_specs() {
        let services: Vec<_> =
            Api::default().coverage().map(|row| row.operation.id.service).collect();
        for member in GROUPS.iter().flat_map(|(_, members)| *members) {
            assert!(services.contains(member), "{member}");
        }
    }
}
