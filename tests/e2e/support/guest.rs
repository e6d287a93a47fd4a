use std::fmt::Write;

use wasi_preview1_component_adapter_provider::WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER;
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::{PackageId, Resolve};

/// A plugin whose `generate` is a few lines of WAT.
///
/// That code has `$cluster`, `$out`, `$first` (the `infrastructure` template) and the spare `$i`.
/// It may call the imports below, `$fail` with a text, and `$show` with a number to log. In it,
/// `` `words` `` stands for the address and length of that text. Bytes 64 to 1023 are its own.
#[derive(Default)]
pub struct Guest {
    generate: String,
    fields: String,
    wit: String,
    wit_imports: String,
    description: Option<String>,
}

/// For [`Guest::with`]: `$random`, which takes an address and a length.
pub const RANDOM_GET: &str =
    r#"(import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))"#;

const IMPORTS: &str = r#"
    (import "capiwasm:plugin/host@1.0.0" "[method]topology.templates" (func $templates (param i32 i32)))
    (import "capiwasm:plugin/host@1.0.0" "[method]template.object" (func $object (param i32 i32)))
    (import "capiwasm:plugin/host@1.0.0" "[method]patcher.json-patch" (func $json-patch (param i32 i32 i32 i32)))
    (import "capiwasm:plugin/host@1.0.0" "[method]patcher.merge-patch" (func $merge-patch (param i32 i32 i32 i32)))
    (import "capiwasm:plugin/host@1.0.0" "settings" (func $settings (param i32)))
    (import "capiwasm:plugin/host@1.0.0" "log" (func $log (param i32 i32 i32 i32)))
    (import "capiwasm:plugin/host@1.0.0" "report" (func $report (param i32 i32 i32 i32 i32 i32 i32 i32)))
    (import "capiwasm:plugin/host@1.0.0" "[resource-drop]topology" (func $drop-topology (param i32)))
    (import "capiwasm:plugin/host@1.0.0" "[resource-drop]patcher" (func $drop-patcher (param i32)))"#;

const IMPORTS_1_1: &str = r#"(import "capiwasm:plugin/review@1.1.0" "cost" (func $cost (param i32)))
    (import "capiwasm:plugin/patcher@1.1.0" "variable-names" (func $variable-names (param i32 i32 i32 i32)))
    (import "capiwasm:plugin/templates@1.1.0" "holder" (func $holder (param i32 i32)))
    (import "capiwasm:plugin/templates@1.1.0" "builtin-at" (func $builtin-at (param i32 i32 i32 i32)))
    (import "capiwasm:plugin/templates@1.1.0" "first-alike" (func $first-alike (param i32 i32)))"#;

/// Bytes 0 to 11 hold the result, 16 to 63 are scratch, texts start at 1024, and the heap at page 1.
const RUNTIME: &str = r#"
    (memory (export "memory") 8)
    (global $heap (mut i32) (i32.const 65536))
    (func (export "cabi_realloc") (param i32 i32 i32) (param $size i32) (result i32)
        (global.get $heap)
        (global.set $heap (i32.and (i32.add (i32.add (global.get $heap) (local.get $size)) (i32.const 15)) (i32.const -16))))
    (func $fail (param i32 i32)
        (i32.store (i32.const 0) (i32.const 1)) (i32.store (i32.const 4) (local.get 0)) (i32.store (i32.const 8) (local.get 1)))
    (func $show (param $n i64) (local $at i32)
        (local.set $at (i32.const 64))
        (loop $digit
            (local.set $at (i32.sub (local.get $at) (i32.const 1)))
            (i64.store8 (local.get $at) (i64.add (i64.const 48) (i64.rem_u (local.get $n) (i64.const 10))))
            (br_if $digit (i64.ne (local.tee $n (i64.div_u (local.get $n) (i64.const 10))) (i64.const 0))))
        (call $log `info` (local.get $at) (i32.sub (i32.const 64) (local.get $at))))
    (func (export "capiwasm:plugin/description@1.0.0#describe") (result i32)
        (call $fail `DESCRIPTION`) (i32.const 4))
    (func (export "capiwasm:plugin/patches@1.0.0#generate") (param $cluster i32) (param $out i32) (result i32)
        (local $first i32) (local $i i32)
        (call $templates (local.get $cluster) (i32.const 16))
        (local.set $first (i32.load (i32.load (i32.const 16))))
        GENERATE
        (call $drop-topology (local.get $cluster)) (call $drop-patcher (local.get $out))
        (i32.const 0))"#;

const DESCRIPTION: &str = r#"{"name": "test", "version": "1.2.3", "rules": [
    {"id": "T1a", "level": "error"}, {"id": "T1b", "level": "error"}, {"id": "T2", "level": "warning"}]}"#;

impl Guest {
    pub fn new(generate: &str) -> Self {
        Self {
            generate: generate.into(),
            ..Self::default()
        }
    }

    /// One that runs `step` this many times.
    pub fn repeating(times: u32, step: &str) -> Self {
        Self::new(&format!(
            "(loop $again {step} (br_if $again (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const {times}))))"
        ))
    }

    /// One that defines a variable `v` with this schema.
    pub fn defining(schema: &serde_json::Value) -> Self {
        let discover = format!(
            r#"(func (export "capiwasm:plugin/variables@1.0.0#discover") (result i32)
                (call $fail `[{{"name": "v", "schema": {{"openAPIV3Schema": {schema}}}}}]`)
                (i32.store (i32.const 0) (i32.const 0)) (i32.const 0))"#
        );
        Self::new("")
            .with(&discover)
            .importing("", "export capiwasm:plugin/variables@1.0.0;")
    }

    /// One whose `compare` is `code`, which has `$before`, `$after` and `$templates-after`: the address
    /// of the new side's handles, four bytes each, in the order of their roles.
    pub fn comparing(code: &str) -> Self {
        let compare = format!(
            r#"(func (export "capiwasm:plugin/changes@1.0.0#compare") (param $before i32) (param $after i32) (result i32)
                (local $templates-after i32)
                (call $templates (local.get $after) (i32.const 16))
                (local.set $templates-after (i32.load (i32.const 16)))
                {code}
                (call $drop-topology (local.get $before)) (call $drop-topology (local.get $after))
                (i32.const 0))"#
        );
        Self::new("")
            .with(&compare)
            .importing("", "export capiwasm:plugin/changes@1.0.0;")
    }

    /// Also imports the functions that contract 1.1.0 adds, such as `$cost`.
    pub fn needing_1_1(self) -> Self {
        Self {
            fields: format!("{IMPORTS_1_1} {}", self.fields),
            wit_imports: format!(
                "{} import capiwasm:plugin/patcher@1.1.0; import capiwasm:plugin/templates@1.1.0; import capiwasm:plugin/review@1.1.0;",
                self.wit_imports
            ),
            ..self
        }
    }

    /// Adds imports, or other module fields. WASI preview 1 imports get the adapter that Go uses.
    pub fn with(self, fields: &str) -> Self {
        Self {
            fields: fields.into(),
            ..self
        }
    }

    /// Adds a WIT package, and imports of the world.
    pub fn importing(self, package: &str, imports: &str) -> Self {
        Self {
            wit: package.into(),
            wit_imports: imports.into(),
            ..self
        }
    }

    pub fn described_as(self, json: &str) -> Self {
        Self {
            description: Some(json.into()),
            ..self
        }
    }

    pub fn build(&self) -> Vec<u8> {
        self.build_for("1.0.0")
    }

    /// Builds it for a contract that is this one's under another version.
    pub fn build_for(&self, version: &str) -> Vec<u8> {
        let versioned = |text: &str| text.replace("@1.0.0", &format!("@{version}"));
        let runtime = RUNTIME
            .replace(
                "DESCRIPTION",
                self.description.as_deref().unwrap_or(DESCRIPTION),
            )
            .replace("GENERATE", &self.generate);
        let (imports, fields) = if self.fields.starts_with("(import") {
            (&*self.fields, "")
        } else {
            ("", &*self.fields)
        };
        let source = place_texts(&versioned(&format!(
            "{IMPORTS} {imports} {runtime} {fields}"
        )));
        let module = wat::parse_str(format!("(module {source})")).unwrap();

        let mut resolve = Resolve::new();
        resolve
            .push_str(
                "plugin.wit",
                &versioned(include_str!("../../../wit/plugin.wit")),
            )
            .unwrap();
        if !self.wit.is_empty() {
            resolve.push_str("extra.wit", &self.wit).unwrap();
        }
        let world = format!(
            "package test:guest; world guest {{ {} import capiwasm:plugin/host@1.0.0;
                export capiwasm:plugin/description@1.0.0; export capiwasm:plugin/patches@1.0.0; }}",
            self.wit_imports
        );
        let package = resolve.push_str("guest.wit", &versioned(&world)).unwrap();
        encoder(module, &resolve, package)
            .adapter(
                "wasi_snapshot_preview1",
                WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
            )
            .unwrap()
            .encode()
            .unwrap()
    }
}

/// What wraps a core module as a component of the package's one world.
pub fn encoder(mut module: Vec<u8>, resolve: &Resolve, package: PackageId) -> ComponentEncoder {
    let world = resolve.select_world(&[package], None).unwrap();
    embed_component_metadata(&mut module, resolve, world, StringEncoding::UTF8).unwrap();
    ComponentEncoder::default().module(&module).unwrap()
}

fn place_texts(source: &str) -> String {
    let (mut code, mut data, mut address) = (String::new(), String::new(), 1024);
    for (index, piece) in source.split('`').enumerate() {
        if index % 2 == 0 {
            code.push_str(piece);
            continue;
        }
        write!(code, "(i32.const {address}) (i32.const {})", piece.len()).unwrap();
        piece
            .bytes()
            .for_each(|byte| write!(data, "\\{byte:02x}").unwrap());
        address += piece.len();
    }
    format!(r#"{code} (data (i32.const 1024) "{data}")"#)
}
