//! From what Go's compiler made to a component, with what its author should know on the way.

use capiwasm_authoring::GoModule;
use capiwasm_manifest::{Diagnostic, Error};
use capiwasm_sandbox::{Exceeded, Limits, Size};

use super::refusal;
use crate::print;

/// Cluster API's types make a component of about 20 MB, and client-go one of about 60.
const LARGE: Size = Size(32 << 20);

pub fn component(module: &GoModule, limits: &Limits) -> anyhow::Result<Vec<u8>> {
    // A snapshot only adds to the size, and takes a while.
    refuse_if_too_large(module, module.bytes.len(), limits)?;
    let component = if module.takes_snapshot() {
        GoModule::wrap_snapshot(&snapshot(module, limits)?).map_err(refusal)?
    } else {
        let component = module.wrap().map_err(refusal)?;
        print::diagnostic(
            &Diagnostic::warning(
                "this copy of the SDK runs init in each call, and cannot load Kubernetes' packages",
            )
            .help("run `capiwasm new --update-sdk` on the plugin's folder"),
        );
        component
    };
    refuse_if_too_large(module, component.len(), limits)?;
    if component.len() > LARGE.0 {
        let size = component.len() >> 20;
        let warning =
            format!("the component has {size} MiB, so it is slow to compile and to start");
        print::diagnostic(&with_imports(Diagnostic::warning(warning), module));
    }
    Ok(component)
}

fn snapshot(module: &GoModule, limits: &Limits) -> Result<Vec<u8>, Error> {
    let (snapshot, log) = capiwasm_sandbox::snapshot(&module.bytes, limits);
    for line in log {
        print::line(&line.message.replace('\t', "    "));
    }
    let snapshot = snapshot.map_err(|error| {
        Error::refused(Diagnostic::error(format!("in init, the plugin {error}")))
    })?;
    if snapshot.drew_random {
        print::diagnostic(
            &Diagnostic::warning("init read from crypto/rand; those bytes are the same for every Cluster, and are not secret")
                .help("keep keys in a Secret, and refer to it by name"),
        );
    }
    for marker in module.dropped_markers(&snapshot.report) {
        let place = format!("{}:{}", marker.file.display(), marker.line);
        print::diagnostic(
            &Diagnostic::warning(format!(
                "the schema of the variable {:?} ignores kubebuilder markers, such as {} at {place}",
                marker.variable, marker.text
            ))
            .help("give the variable a `Schema`, from JSON or from the CRD that controller-gen makes"),
        );
    }
    Ok(snapshot.module)
}

fn refuse_if_too_large(module: &GoModule, size: usize, limits: &Limits) -> Result<(), Error> {
    if size <= limits.component_size.0 {
        return Ok(());
    }
    let exceeded = Exceeded::ComponentSize(limits.component_size);
    let problem = Diagnostic::error(format!("the plugin {exceeded}"))
        .help("drop an import, or raise that limit in the plugin's entry of capiwasm.yaml");
    Err(Error::refused(with_imports(problem, module)))
}

fn with_imports(diagnostic: Diagnostic, module: &GoModule) -> Diagnostic {
    let imports = module.largest_imports().into_iter();
    imports.fold(diagnostic, Diagnostic::note)
}
