//! Which cluster to read, and with whose credentials.

use std::env;
use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use crate::ReadError;

/// How to reach a cluster. The default is what kubectl would do.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// The kubeconfig. Without it, those in `$KUBECONFIG`, or else `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    /// Its context. Without it, the current one.
    pub context: Option<String>,
}

impl Access {
    /// The client's settings, and what messages call the cluster.
    ///
    /// A Pod's service account is used only if there is no kubeconfig at all. kube's own `infer`
    /// also uses it when a kubeconfig is broken, and would then review the wrong cluster.
    pub(crate) async fn config(&self) -> Result<(Config, String), ReadError> {
        let files = self.files();
        if files.is_empty() {
            return self.in_cluster();
        }
        let mut kubeconfig = Kubeconfig::default();
        for file in &files {
            let merged = Kubeconfig::read_from(file).and_then(|next| kubeconfig.merge(next));
            kubeconfig = merged.map_err(|error| unreadable(file, &error))?;
        }
        let context = self.context_in(&kubeconfig)?;
        let options = KubeConfigOptions {
            context: Some(context.clone()),
            ..KubeConfigOptions::default()
        };
        let name = format!("context {context}");
        match Config::from_custom_kubeconfig(kubeconfig, &options).await {
            Ok(config) => Ok((config, name)),
            Err(error) => Err(ReadError::other(
                format!("the kubeconfig's {name} cannot be used: {error}"),
                "check it with `kubectl config view --minify`",
            )),
        }
    }

    /// As kubectl does, it passes over missing files unless one is named explicitly.
    fn files(&self) -> Vec<PathBuf> {
        if let Some(file) = &self.kubeconfig {
            return vec![file.clone()];
        }
        let mut files: Vec<_> = match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
            Some(list) => env::split_paths(&list).collect(),
            None => Vec::from_iter(env::home_dir().map(|home| home.join(".kube/config"))),
        };
        files.retain(|file| file.exists());
        files
    }

    fn in_cluster(&self) -> Result<(Config, String), ReadError> {
        let help = "set KUBECONFIG, or pass --kubeconfig";
        if self.context.is_some() || env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
            return Err(ReadError::other("there is no kubeconfig", help));
        }
        match Config::incluster() {
            Ok(config) => Ok((config, "this Pod's cluster".into())),
            Err(error) => Err(ReadError::other(
                format!(
                    "there is no kubeconfig, and the Pod's service account cannot be used: {error}"
                ),
                help,
            )),
        }
    }

    fn context_in(&self, kubeconfig: &Kubeconfig) -> Result<String, ReadError> {
        let current = kubeconfig.current_context.as_ref();
        let wanted = self.context.as_ref().or(current);
        let known = || kubeconfig.contexts.iter().map(|context| &context.name);
        let help = "name one of those that `kubectl config get-contexts` lists";
        match wanted.filter(|name| !name.is_empty()) {
            Some(name) if known().any(|known| known == name) => Ok(name.clone()),
            Some(name) => {
                let mut error =
                    ReadError::other(format!("the kubeconfig has no context {name:?}"), help);
                if let Some(near) = capiwasm_manifest::did_you_mean(name, known()) {
                    error.help = format!("did you mean `{near}`?");
                }
                Err(error)
            }
            None => Err(ReadError::other(
                "the kubeconfig has no current context",
                help,
            )),
        }
    }
}

fn unreadable(file: &Path, error: &KubeconfigError) -> ReadError {
    let reason = match error {
        // The parser's message quotes the file, which holds credentials.
        KubeconfigError::Parse(_) => "it is not a valid kubeconfig".to_owned(),
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        other => other.to_string(),
    };
    ReadError::other(
        format!("cannot read {}: {reason}", file.display()),
        "check it with `kubectl config view`",
    )
}
