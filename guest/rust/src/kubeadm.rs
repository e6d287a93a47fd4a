//! Files and arguments of the kubeadm templates, the same for control plane and workers and for
//! `v1beta1` and `v1beta2`.
//!
//! Paths here start at the kubeadm configuration: `kubeadmConfigSpec` on the control plane, the
//! spec itself on a worker. Given a template of another kind, every function returns an error.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Field, Kind, Result, Template, edit};

const VERSIONS: &[&str] = &["v1beta1", "v1beta2"];

/// The control plane's template.
pub const CONTROL_PLANE: Kind = Kind::new(
    "controlplane.cluster.x-k8s.io",
    "KubeadmControlPlaneTemplate",
    VERSIONS,
);

/// A worker's bootstrap template.
pub const WORKER: Kind = Kind::new(
    "bootstrap.cluster.x-k8s.io",
    "KubeadmConfigTemplate",
    VERSIONS,
);

/// Both kinds, for [`Topology::select`](crate::Topology::select).
pub const KINDS: &[Kind] = &[CONTROL_PLANE, WORKER];

/// A file to write on each machine. It is root's and has mode 0644 unless told otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct File {
    path: String,
    owner: String,
    permissions: String,
    content: Option<String>,
    content_from: Option<Value>,
}

impl File {
    /// A file that holds `content`, which Cluster API limits to 10,240 characters.
    ///
    /// Cluster API puts it unescaped into YAML that is a Jinja template. Where it comes from a
    /// variable, refuse a leading space, `{{`, `{%`, `{#`, and line breaks other than LF and CRLF.
    pub fn new(path: impl Into<String>, content: impl Into<String>) -> Self {
        Self {
            content: Some(content.into()),
            ..Self::empty(path.into())
        }
    }

    /// A file that holds the value of `key` in the Secret `name`, in the Cluster's namespace.
    pub fn from_secret(path: impl Into<String>, name: &str, key: &str) -> Self {
        Self {
            content_from: Some(json!({"secret": {"name": name, "key": key}})),
            ..Self::empty(path.into())
        }
    }

    /// Sets the owner, such as `root:adm`.
    #[must_use]
    pub fn owner(self, owner: impl Into<String>) -> Self {
        Self {
            owner: owner.into(),
            ..self
        }
    }

    /// Sets the mode, such as `0600`.
    #[must_use]
    pub fn permissions(self, permissions: impl Into<String>) -> Self {
        Self {
            permissions: permissions.into(),
            ..self
        }
    }

    fn empty(path: String) -> Self {
        Self {
            path,
            owner: "root:root".into(),
            permissions: "0644".into(),
            content: None,
            content_from: None,
        }
    }
}

/// Turns `path` into one that the methods of [`Template`] take.
pub fn path(template: &Template, path: &str) -> Result<String> {
    if template.is(WORKER)? {
        Ok(path.into())
    } else if template.is(CONTROL_PLANE)? {
        Ok(crate::path::join("kubeadmConfigSpec", path))
    } else {
        Err(template.error(
            ".kind",
            format_args!("{} is not a kubeadm template", template.kind()),
        ))
    }
}

/// The kubeadm configuration, to read.
pub fn config(template: &Template) -> Result<Field<'_>> {
    template.at(&path(template, "")?)
}

/// Adds `files`. One whose path the template already has takes that entry's place.
pub fn set_files<F: std::borrow::Borrow<File>>(
    template: &mut Template,
    files: impl IntoIterator<Item = F>,
) -> Result {
    let files: Vec<F> = files.into_iter().collect();
    template.set_entries(
        &path(template, "files")?,
        "path",
        files.iter().map(F::borrow),
    )
}

/// The arguments at `path`, such as `clusterConfiguration.apiServer.extraArgs`, by name.
pub fn args<'a>(template: &'a Template, path: &str) -> Result<BTreeMap<&'a str, &'a str>> {
    read_args(template, &self::path(template, path)?)
}

fn read_args<'a>(template: &'a Template, path: &str) -> Result<BTreeMap<&'a str, &'a str>> {
    if args_are_a_map(template) {
        return Ok(template.get(path)?.unwrap_or_default());
    }
    let mut args = BTreeMap::new();
    for arg in template.items(path)? {
        args.insert(
            arg.get("name")?.unwrap_or_default(),
            arg.get("value")?.unwrap_or_default(),
        );
    }
    Ok(args)
}

/// Sets the arguments at `path` by name, and keeps the others.
///
/// A `v1beta2` list that changes is sorted by name, as Cluster API's conversion from `v1beta1`
/// sorts it, so that moving a class to `v1beta2` replaces no machine.
pub fn set_args(
    template: &mut Template,
    path: &str,
    args: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> Result {
    let args: Vec<_> = args.into_iter().collect();
    let mut wanted = BTreeMap::new();
    wanted.extend(
        args.iter()
            .map(|(name, value)| (name.as_ref(), value.as_ref())),
    );
    write_args(template, path, wanted)
}

/// Sets the kubelet's arguments for joining and, on the control plane, for the first machine too.
pub fn set_kubelet_args(
    template: &mut Template,
    args: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>), IntoIter: Clone>,
) -> Result {
    let args = args.into_iter();
    if template.is(CONTROL_PLANE)? {
        set_args(
            template,
            "initConfiguration.nodeRegistration.kubeletExtraArgs",
            args.clone(),
        )?;
    }
    set_args(
        template,
        "joinConfiguration.nodeRegistration.kubeletExtraArgs",
        args,
    )
}

fn write_args(template: &mut Template, path: &str, mut wanted: BTreeMap<&str, &str>) -> Result {
    let path = self::path(template, path)?;
    let current = read_args(template, &path)?;
    wanted.retain(|name, value| current.get(name) != Some(value));
    if wanted.is_empty() {
        return Ok(());
    }
    if args_are_a_map(template) {
        return template.merge(&path, wanted);
    }
    let entry = |(name, value)| json!({"name": name, "value": value});
    let entries = wanted.into_iter().map(entry).collect();
    template.edit(&path, |place| {
        edit::put_entries(place, "name", entries, edit::replace)?;
        if let Value::Array(list) = place {
            list.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
        }
        Ok(())
    })
}

fn args_are_a_map(template: &Template) -> bool {
    template.api_version().ends_with("/v1beta1")
}
