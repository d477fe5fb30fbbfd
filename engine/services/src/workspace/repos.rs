//! The Repos API: Git folders.

use std::path::Path;

use minilake_assets::{NewRepo, Repo, RepoUpdate, Revision};
use minilake_core::{ApiError, ApiResult, Code, Order, PageRequest};
use minilake_generated::workspace::repos::{Create, Delete, Get, List, Update};
use minilake_generated::workspace::{
    CreateRepoResponse, GetRepoResponse, ListReposResponse, RepoInfo, SparseCheckout,
};
use percent_encoding::percent_decode_str;

use super::git_credentials::{self, provider};
use crate::{Context, Fidelity, Registry, wire};

const PAGE_SIZE: i64 = 20;

pub(super) fn register(api: &mut Registry) {
    api.add(Fidelity::Executed, create);
    api.add(Fidelity::Executed, get);
    api.add(Fidelity::Executed, list);
    api.add(Fidelity::Executed, update);
    api.add(Fidelity::Executed, delete);
}

fn create(cx: &Context, request: Create) -> ApiResult<CreateRepoResponse> {
    let Create { url, provider: name, path, sparse_checkout, git_credential_id } = request;
    git_credentials::check_own(cx, git_credential_id)?;
    check_reach(cx, &url)?;
    let new = NewRepo {
        url,
        provider: provider(&name)?.into(),
        path: path.filter(|path| !path.is_empty()),
        cones: sparse_checkout.map(|sparse| sparse.patterns.unwrap_or_default()),
    };
    wire::project(&info(cx.tree().repos().create(new, &cx.caller().name)?))
}

fn get(cx: &Context, Get { repo_id }: Get) -> ApiResult<GetRepoResponse> {
    wire::project(&info(cx.tree().repos().get(repo_id)?))
}

fn list(cx: &Context, List { path_prefix, next_page_token }: List) -> ApiResult<ListReposResponse> {
    let prefix = match without_workspace(path_prefix.as_deref().unwrap_or_default()) {
        "" | "/" => "/Repos/",
        prefix => prefix,
    };
    let mut repos = cx.tree().repos().all()?;
    repos.retain(|repo| without_workspace(&repo.path).starts_with(prefix));
    let request = PageRequest::new("page_size", Some(PAGE_SIZE), next_page_token)?;
    let key = |repo: &Repo| without_workspace(&repo.path).into();
    let page = request.sorted(&format!("repos{prefix}"), repos, Order::Ascending, key)?.map(info);
    Ok(ListReposResponse { repos: Some(page.items), next_page_token: page.next_token })
}

fn update(cx: &Context, request: Update) -> ApiResult<()> {
    let Update {
        repo_id,
        branch,
        tag,
        sparse_checkout,
        dangerously_force_discard_all,
        git_credential_id,
    } = request;
    git_credentials::check_own(cx, git_credential_id)?;
    let revision = match [branch, tag].map(|name| name.filter(|name| !name.is_empty())) {
        [Some(branch), None] => Revision::Branch(branch),
        [None, Some(tag)] => Revision::Tag(tag),
        _ => return Err(ApiError::invalid("Exactly one of branch and tag must be set.")),
    };
    let update = RepoUpdate {
        revision,
        cones: sparse_checkout.map(|sparse| sparse.patterns.unwrap_or_default()),
        discards_changes: dangerously_force_discard_all.unwrap_or(false),
    };
    cx.tree().repos().update(repo_id, update, &cx.caller().name)
}

fn delete(cx: &Context, Delete { repo_id }: Delete) -> ApiResult<()> {
    cx.tree().repos().delete(repo_id)
}

/// A caller who cannot run code on this machine may not read its repositories either, but for
/// those in an allowed path and the mirrors that git's own configuration names.
fn check_reach(cx: &Context, url: &str) -> ApiResult<()> {
    if cx.compute.runs_callers_code_here() {
        return Ok(());
    }
    // As git does.
    let decoded = percent_decode_str(url).decode_utf8_lossy();
    let local = if url.starts_with('/') { Some(url) } else { decoded.strip_prefix("file://") };
    let storage = cx.metastore().storage();
    let is_allowed = |path: &str| {
        let path = Path::new(path);
        storage.admits(path) && path.canonicalize().is_ok_and(|it| !it.starts_with(storage.root()))
    };
    if decoded.split('/').any(|name| name == "..") || !local.is_none_or(is_allowed) {
        let message = format!(
            "The repository '{url:.300}' is in no allowed path. Start minilake with --allow-path \
             or MINILAKE_ALLOW_PATHS."
        );
        return Err(ApiError::new(Code::PermissionDenied, message));
    }
    Ok(())
}

fn without_workspace(path: &str) -> &str {
    let rest = path.strip_prefix("/Workspace");
    rest.filter(|rest| rest.is_empty() || rest.starts_with('/')).unwrap_or(path)
}

fn info(repo: Repo) -> RepoInfo {
    RepoInfo {
        id: Some(repo.id),
        path: Some(repo.path),
        url: Some(repo.url),
        provider: Some(repo.provider),
        branch: repo.branch,
        head_commit_id: repo.commit,
        sparse_checkout: repo.cones.map(|cones| SparseCheckout { patterns: Some(cones) }),
    }
}
