//! SQL warehouses: named settings that statements run under. They start and stop at once.

use std::collections::BTreeMap;

use minilake_core::{ApiError, ApiResult, Code, Page, PageRequest, Resource, Tx};
use serde::{Deserialize, Serialize};

use crate::sql::is_setting;
use crate::{WarehouseConfig, Workspace};

/// Stands for a warehouse in the statements that our Spark hands over, which need none.
const SPARK: &str = "minilake-spark";
const SIZES: [&str; 10] = [
    "2X-Small", "X-Small", "Small", "Medium", "Large", "X-Large", "2X-Large", "3X-Large",
    "4X-Large", "5X-Large",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Warehouse {
    pub id: String,
    pub running: bool,
    pub creator: String,
    pub settings: WarehouseSettings,
}

/// Of these only `statement_timeout` changes how a statement runs; the rest are checked and kept.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WarehouseSettings {
    pub name: String,
    pub cluster_size: String,
    pub min_num_clusters: i64,
    /// Follows `min_num_clusters` until it is set.
    pub max_num_clusters: Option<i64>,
    pub auto_stop_mins: i64,
    pub enable_photon: bool,
    pub enable_serverless_compute: bool,
    /// In seconds; 0 is no limit.
    pub statement_timeout: Option<i64>,
    pub warehouse_type: Option<String>,
    pub spot_instance_policy: String,
    pub channel: Option<String>,
    pub tags: Vec<(String, String)>,
}

/// A running warehouse, as a statement or a session needs it.
#[derive(Debug, Default)]
pub struct Compute {
    pub(crate) warehouse_id: String,
    /// What a session starts with. A later one outranks an earlier.
    pub(crate) settings: Vec<(String, String)>,
    /// Spark's configuration, if this is a cluster.
    pub(crate) cluster_conf: Option<BTreeMap<String, String>>,
}

impl Compute {
    /// Of `conf`, what a warehouse has a parameter for takes effect. The rest can only be read.
    pub fn of_cluster(id: &str, conf: BTreeMap<String, String>) -> Self {
        let settings = conf.clone().into_iter().filter(|(key, _)| is_setting(key)).collect();
        Self { warehouse_id: id.into(), settings, cluster_conf: Some(conf) }
    }
}

impl Warehouse {
    pub fn find(tx: &Tx, id: &str) -> ApiResult<Self> {
        tx.get(id)?.ok_or_else(|| {
            ApiError::new(Code::ResourceDoesNotExist, format!("SQL warehouse {id} does not exist."))
        })
    }

    /// The UUID by which the older SQL APIs know it.
    pub fn data_source_id(&self) -> String {
        let (head, tail) = self.id.split_at_checked(8).unwrap_or_default();
        format!("{head}-0000-4000-8000-{tail:0>12}")
    }
}

impl Default for WarehouseSettings {
    fn default() -> Self {
        Self {
            name: String::new(),
            cluster_size: String::new(),
            min_num_clusters: 1,
            max_num_clusters: None,
            auto_stop_mins: 120,
            enable_photon: true,
            enable_serverless_compute: false,
            statement_timeout: None,
            warehouse_type: None,
            spot_instance_policy: "COST_OPTIMIZED".into(),
            channel: None,
            tags: Vec::new(),
        }
    }
}

impl WarehouseSettings {
    pub fn max_num_clusters(&self) -> i64 {
        self.max_num_clusters.unwrap_or(self.min_num_clusters)
    }

    pub fn warehouse_type(&self) -> &str {
        let default = if self.enable_serverless_compute { "PRO" } else { "CLASSIC" };
        self.warehouse_type.as_deref().unwrap_or(default)
    }

    fn validate(&self) -> ApiResult<()> {
        let require = |holds: bool, rule: &str| match holds {
            true => Ok(()),
            false => Err(ApiError::invalid(rule)),
        };
        let serverless = self.enable_serverless_compute;
        require(
            (1..=100).contains(&self.name.chars().count()) && !self.name.trim().is_empty(),
            "name must have 1 to 100 characters.",
        )?;
        require(
            SIZES.contains(&self.cluster_size.as_str()),
            &format!("cluster_size must be one of {}.", SIZES.join(", ")),
        )?;
        require(
            (1..=30).contains(&self.min_num_clusters),
            "min_num_clusters must be between 1 and 30.",
        )?;
        require(
            (self.min_num_clusters..=40).contains(&self.max_num_clusters()),
            "max_num_clusters must be between min_num_clusters and 40.",
        )?;
        require(
            self.auto_stop_mins == 0 || self.auto_stop_mins >= if serverless { 1 } else { 10 },
            "auto_stop_mins must be 0, or at least 10 (1 for a serverless warehouse).",
        )?;
        require(
            self.statement_timeout.is_none_or(|seconds| (0..=172_800).contains(&seconds)),
            "statement_timeout must be between 0 and 172800 seconds.",
        )?;
        require(
            !serverless || self.warehouse_type() != "CLASSIC",
            "enable_serverless_compute needs warehouse_type PRO.",
        )?;
        require(self.tags.len() < 45, "tags must hold fewer than 45 custom_tags.")?;
        require(self.tags.iter().all(|(key, _)| !key.is_empty()), "Each of the tags needs a key.")
    }
}

impl Resource for Warehouse {
    const KIND: &'static str = "warehouse";

    fn id(&self) -> &str {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.settings.name)
    }
}

/// A workspace's warehouses.
pub struct Warehouses<'a> {
    workspace: &'a Workspace,
}

impl<'a> Warehouses<'a> {
    pub fn create(&self, settings: WarehouseSettings, creator: &str) -> ApiResult<Warehouse> {
        self.workspace.statements().warm_up();
        let warehouse = Warehouse {
            id: self.workspace.ids().hex16(),
            running: true,
            creator: creator.into(),
            settings,
        };
        self.workspace.store().write(|tx| {
            check(tx, &warehouse)?;
            tx.insert(&warehouse)?;
            Ok(warehouse)
        })
    }

    pub fn get(&self, id: &str) -> ApiResult<Warehouse> {
        self.workspace.store().read(|tx| Warehouse::find(tx, id))
    }

    pub fn list(&self, page: &PageRequest) -> ApiResult<Page<Warehouse>> {
        Ok(self.workspace.store().read(|tx| tx.page(None, page))?)
    }

    /// The SDKs wait for `RUNNING` after an edit, so an edit starts a stopped warehouse.
    pub fn edit(
        &self,
        id: &str,
        change: impl FnOnce(&mut WarehouseSettings) -> ApiResult<()>,
    ) -> ApiResult<()> {
        self.workspace.store().write(|tx| {
            let mut warehouse = Warehouse { running: true, ..Warehouse::find(tx, id)? };
            change(&mut warehouse.settings)?;
            check(tx, &warehouse)?;
            Ok(tx.update(&warehouse)?)
        })
    }

    pub fn start(&self, id: &str) -> ApiResult<Warehouse> {
        self.set_running(id, true)
    }

    /// Stopping a warehouse cancels its statements and closes its sessions.
    pub fn stop(&self, id: &str) -> ApiResult<()> {
        self.set_running(id, false)?;
        self.workspace.statements().end_on_warehouse(id);
        Ok(())
    }

    pub fn delete(&self, id: &str) -> ApiResult<()> {
        self.workspace.store().write(|tx| ApiResult::Ok(tx.delete(&Warehouse::find(tx, id)?)?))?;
        self.workspace.statements().end_on_warehouse(id);
        Ok(())
    }

    /// Starts the warehouse if it is stopped, as a statement or a session does.
    pub fn compute(&self, id: &str) -> ApiResult<Compute> {
        if id == SPARK {
            return Ok(Compute {
                warehouse_id: id.into(),
                settings: Vec::new(),
                cluster_conf: None,
            });
        }
        let Warehouse { id, settings: own, .. } = self.start(id)?;
        let mut settings = self.config()?.sql_parameters;
        let timeout = own.statement_timeout.filter(|seconds| *seconds > 0);
        settings.extend(timeout.map(|seconds| ("statement_timeout".into(), seconds.to_string())));
        Ok(Compute { warehouse_id: id, settings, cluster_conf: None })
    }

    pub fn config(&self) -> ApiResult<WarehouseConfig> {
        self.workspace.store().read(WarehouseConfig::read)
    }

    /// Sessions that are open keep the settings that they began with.
    pub fn set_config(&self, config: &WarehouseConfig) -> ApiResult<()> {
        self.workspace.store().write(|tx| config.replace(tx))
    }

    pub(crate) fn new(workspace: &'a Workspace) -> Self {
        Self { workspace }
    }

    fn set_running(&self, id: &str, running: bool) -> ApiResult<Warehouse> {
        self.workspace.store().write(|tx| {
            let mut warehouse = Warehouse::find(tx, id)?;
            if warehouse.running != running {
                warehouse.running = running;
                tx.update(&warehouse)?;
            }
            Ok(warehouse)
        })
    }
}

fn check(tx: &Tx, warehouse: &Warehouse) -> ApiResult<()> {
    warehouse.settings.validate()?;
    let warehouse_type = warehouse.settings.warehouse_type();
    if !WarehouseConfig::read(tx)?.allows(warehouse_type) {
        let message = format!("warehouse_type {warehouse_type} is disabled in this workspace.");
        return Err(ApiError::invalid(message));
    }
    let name = &warehouse.settings.name;
    match tx.find::<Warehouse>(None, name)? {
        Some(other) if other.id != warehouse.id => Err(ApiError::new(
            Code::ResourceAlreadyExists,
            format!("SQL warehouse with name `{name}` already exists"),
        )),
        _ => Ok(()),
    }
}
