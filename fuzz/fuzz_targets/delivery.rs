//! Objects of Flux and Argo CD, a kustomization and a chart's values, in a repository of their own.
//!
//! No program is on PATH, so only what capiwasm reads itself runs: sources, generators, templates,
//! variables, and the files that a build would be given.

#![no_main]

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use capiwasm_fuzz::{parts, show_all, shown, use_one_thread};
use capiwasm_inputs::Builders;
use capiwasm_manifest::{Entry, Input, Loader};
use tempfile::TempDir;

const CLUSTER: &str = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: a}\n";

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    #[allow(unsafe_code, reason = "programs are looked for on PATH alone")]
    // SAFETY: this runs before the first input, and no other thread reads the environment.
    unsafe {
        env::remove_var("PATH");
    }
    let folder = TempDir::new().unwrap();
    let root = folder.path().join("repository");
    write(folder.path(), "outside/cluster.yaml", CLUSTER);
    write(&root, ".git/HEAD", "ref: refs/heads/main\n");
    write(
        &root,
        "classes/class.yaml",
        "apiVersion: cluster.x-k8s.io/v1beta2\nkind: ClusterClass\nmetadata: {name: b}\n",
    );
    write(
        &root,
        "charts/cluster/Chart.yaml",
        "apiVersion: v2\nname: cluster\nversion: 1.0.0\n",
    );
    write(&root, "charts/cluster/templates/cluster.yaml", CLUSTER);
    folder
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let root = FOLDER.path().join("repository");
    let [objects, kustomization, values] = parts(input);
    write(&root, "management/objects.yaml", objects);
    write(&root, "overlay/kustomization.yaml", kustomization);
    write(&root, "clusters/eu/values.yaml", values);

    use_one_thread();
    let builders = Builders {
        urls: vec!["https://git.example.com/fleet".into()],
        namespace: "default".into(),
        ..Builders::default()
    };
    let loader = Loader {
        builder: Some(Arc::new(builders)),
        ..Loader::default()
    };
    let entry = Input::Delivery(Entry {
        path: root.join("management"),
        config_folder: root.clone(),
        destination: None,
        env_file: None,
    });
    for input in [entry, Input::Kustomize(root.join("overlay"))] {
        match loader.load(&[input]) {
            Ok(loaded) => {
                for gap in &loaded.gaps {
                    shown(&gap.diagnostic());
                }
                let read = loaded
                    .built_from
                    .iter()
                    .filter_map(|file| file.canonicalize().ok());
                let outside = FOLDER.path().join("outside").canonicalize().unwrap();
                assert_eq!(read.filter(|file| file.starts_with(&outside)).count(), 0);
            }
            Err(error) => show_all(&error),
        }
    }
});

fn write(root: &Path, name: &str, text: &str) {
    let file = root.join(name);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}
