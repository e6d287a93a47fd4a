//! The last changes to a snapshot, before it is wrapped.
//!
//! Go's runtime asks WASI for random bytes once, as it starts. In a snapshot that is past, so any
//! further request is `crypto/rand`'s, whose bytes would be the same for every Cluster. The import
//! is therefore pointed at a function that fails, and Go then dies with a stack.

use wasm_encoder::reencode::{self, Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, DataSection, ExportKind, ExportSection, Function, FunctionSection, ImportSection,
    Module, RawSection, TypeSection, ValType,
};
use wasmparser::{DataKind, DataSectionReader, ImportSectionReader, Parser, Payload};

use crate::ComponentError;

/// The name under which a sealed module imports [`no_random_adapter`].
pub(super) const NO_RANDOM: &str = "capiwasm-no-random";

const RANDOM_GET: &str = "random_get";
const WARM_UP: &str = "capiwasm-warm-up";
const NOT_SUPPORTED: i32 = 58;

pub(super) fn exports_warm_up(module: &[u8]) -> bool {
    let mut payloads = Parser::new(0).parse_all(module).map_while(Result::ok);
    payloads.any(|payload| match payload {
        Payload::ExportSection(exports) => {
            let mut exports = exports.into_iter().map_while(Result::ok);
            exports.any(|export| export.name == WARM_UP)
        }
        _ => false,
    })
}

pub(super) fn sealed(snapshot: &[u8]) -> Result<Vec<u8>, ComponentError> {
    rewrite(snapshot).map_err(|error| ComponentError(error.to_string()))
}

fn rewrite(snapshot: &[u8]) -> Result<Vec<u8>, reencode::Error> {
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(snapshot) {
        match payload? {
            Payload::ImportSection(imports) => _ = module.section(&without_random(imports)?),
            Payload::DataSection(segments) => _ = module.section(&only_active(segments)?),
            other => {
                if let Some((id, range)) = other.as_section() {
                    let data = &snapshot[range];
                    module.section(&RawSection { id, data });
                }
            }
        }
    }
    Ok(module.finish())
}

fn without_random(imports: ImportSectionReader) -> Result<ImportSection, reencode::Error> {
    let mut section = ImportSection::new();
    for import in imports.into_imports() {
        let import = import?;
        let module = if import.name == RANDOM_GET {
            NO_RANDOM
        } else {
            import.module
        };
        let signature = RoundtripReencoder.entity_type(import.ty)?;
        section.import(module, import.name, signature);
    }
    Ok(section)
}

/// Wizer leaves an empty segment for each that it replaced, to keep their numbers. Go names none by
/// number, and may already have the 100,000 that a module is allowed.
fn only_active(segments: DataSectionReader) -> Result<DataSection, reencode::Error> {
    let mut section = DataSection::new();
    for segment in segments {
        let segment = segment?;
        if matches!(segment.kind, DataKind::Active { .. }) {
            RoundtripReencoder.parse_data(&mut section, segment)?;
        }
    }
    Ok(section)
}

/// A module whose `random_get` returns an error.
pub(super) fn no_random_adapter() -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([ValType::I32; 2], [ValType::I32]);
    let mut body = Function::new([]);
    body.instructions().i32_const(NOT_SUPPORTED).end();
    let mut module = Module::new();
    module
        .section(&types)
        .section(FunctionSection::new().function(0))
        .section(ExportSection::new().export(RANDOM_GET, ExportKind::Func, 0))
        .section(CodeSection::new().function(&body));
    module.finish()
}
