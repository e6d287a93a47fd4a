//! The `#cloud-config` document that a bootstrap provider writes, and cloud-init reads.
//!
//! Cluster API v1.14 (`bootstrap/kubeadm/pkg/cloudinit`) and the AWS provider v2.11
//! (`bootstrap/eks/internal/userdata`) write the same fields in the same forms.

use std::borrow::Cow;

use capiwasm_sdk::prelude::*;

use crate::yaml::go_encoder::{self, Depth};
use crate::yaml::{self, Expected};
use crate::{Finding, jinja, select};

/// How the provider writes a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As it is, after `key: ` or `- `.
    Unquoted(Expected),
    /// As a block, with each line indented.
    Content,
    /// In double quotes, with Go's escapes.
    Command,
    /// By Go's YAML encoder, into kubeadm's configuration file.
    Encoded(Depth),
}

const FIELDS: &[(&str, Form)] = &[
    ("files.*.path", Form::Unquoted(Expected::Text)),
    ("files.*.owner", Form::Unquoted(Expected::TextOrNothing)),
    ("bootCommands.*", Form::Command),
    ("preKubeadmCommands.*", Form::Command),
    ("postKubeadmCommands.*", Form::Command),
    ("ntp.servers.*", Form::Unquoted(Expected::Text)),
    ("users.*.name", Form::Unquoted(Expected::Text)),
    ("users.*.passwd", Form::Unquoted(Expected::TextOrNothing)),
    ("users.*.gecos", Form::Unquoted(Expected::TextOrNothing)),
    ("users.*.groups", Form::Unquoted(Expected::TextOrNothing)),
    ("users.*.homeDir", Form::Unquoted(Expected::TextOrNothing)),
    ("users.*.shell", Form::Unquoted(Expected::TextOrNothing)),
    (
        "users.*.primaryGroup",
        Form::Unquoted(Expected::TextOrNothing),
    ),
    ("users.*.sudo", Form::Unquoted(Expected::TextOrNothing)),
    (
        "users.*.sshAuthorizedKeys.*",
        Form::Unquoted(Expected::Anything),
    ),
    (
        "diskSetup.filesystems.*.label",
        Form::Unquoted(Expected::Anything),
    ),
    (
        "diskSetup.filesystems.*.device",
        Form::Unquoted(Expected::Text),
    ),
    // cloud-init refuses to run mkfs with an argument that is no string.
    (
        "diskSetup.filesystems.*.extraOpts.*",
        Form::Unquoted(Expected::Text),
    ),
    ("mounts.*.*", Form::Unquoted(Expected::Anything)),
];

/// A value on its way into the document.
pub struct Text<'a> {
    path: String,
    value: &'a str,
    form: Form,
}

impl<'a> Text<'a> {
    /// The value of the field or variable at `path`.
    pub fn new(path: String, value: &'a str, form: Form) -> Self {
        Self { path, value, form }
    }

    /// The values of a template's `spec`, in the document's order. The fields that `encoded` names
    /// go into kubeadm's configuration file.
    pub fn all(spec: &'a Value, encoded: &[&str]) -> Vec<Self> {
        let mut texts = Self::contents(spec);
        for section in encoded {
            for (path, value) in select(spec, &format!("{section}.**")) {
                let form = Form::Encoded(Depth::of(&path));
                texts.push(Self::new(path, value, form));
            }
        }
        for &(pattern, form) in FIELDS {
            let found = select(spec, pattern).into_iter();
            texts.extend(found.map(|(path, value)| Self::new(path, value, form)));
        }
        texts
    }

    /// Leaves out a file that Cluster API first renders as a Go template: its result is not known.
    fn contents(spec: &'a Value) -> Vec<Self> {
        let files = spec["files"].as_array().into_iter().flatten().enumerate();
        files
            .filter(|(_, file)| file["contentFormat"] != "Template")
            .filter_map(|(index, file)| {
                let path = format!("files[{index}].content");
                Some(Self::new(path, file["content"].as_str()?, Form::Content))
            })
            .collect()
    }

    /// Jinja reads the document before YAML does, so it sees the provider's escapes.
    fn as_jinja_sees_it(&self) -> jinja::Source<'a> {
        let value = self.value;
        let (text, ends_line) = match self.form {
            Form::Command => {
                let escaped = value.replace('\\', r"\\").replace('"', "\\\"");
                (escaped.replace('\n', r"\n").into(), false)
            }
            Form::Encoded(_) if go_encoder::uses_single_quotes(value) => {
                (value.replace('\'', "''").into(), false)
            }
            Form::Content | Form::Encoded(_) => (Cow::Borrowed(value), true),
            // It may be the document's last value.
            Form::Unquoted(_) => (Cow::Borrowed(value), false),
        };
        jinja::Source { text, ends_line }
    }

    /// What to do about Jinja that fails.
    fn jinja_advice(&self) -> &'static str {
        match self.form {
            Form::Content => {
                "if the file is not meant as Jinja, set its encoding to base64, or put it between {% raw %} and {% endraw %} and end it with a line break"
            }
            Form::Command if self.value.contains('"') => {
                "Cluster API escapes the double quotes of a command, so use single quotes in a tag, and put other text between {% raw %} and {% endraw %}"
            }
            Form::Encoded(_) if self.value.contains('\'') => {
                "Cluster API may double the single quotes of this value, so use double quotes in a tag"
            }
            _ => "correct the tag, or put the text between {% raw %} and {% endraw %}",
        }
    }
}

/// The rules under which a plugin reports what its provider's document cannot carry.
pub struct CloudConfig {
    /// Only if the provider marks the document as a Jinja template.
    pub jinja: Option<Rule>,
    /// For a value that YAML does not read back.
    pub unquoted: Rule,
    /// For a file that breaks out of its block.
    pub content: Rule,
    /// For a value that breaks out of kubeadm's configuration, if the document has that.
    pub encoded: Option<Rule>,
}

impl CloudConfig {
    /// Checks values that are all in one document, in this order.
    pub fn check(&self, texts: &[Text]) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.check_jinja(texts));
        findings.extend(texts.iter().filter_map(|text| self.check_yaml(text)));
        findings
    }

    fn check_jinja(&self, texts: &[Text]) -> Option<Finding> {
        let rule = self.jinja?;
        let tagged = texts
            .iter()
            .filter(|text| text.value.contains('{') || text.value.contains('}'));
        let tagged = Vec::from_iter(tagged);
        let sources = Vec::from_iter(tagged.iter().map(|text| text.as_jinja_sees_it()));
        let fault = jinja::check(&sources).err()?;
        let text = tagged[fault.place.source];
        let line = fault.place.line(&sources);
        let line = line.map_or(String::new(), |line| format!("in line {line} "));
        let message = format_args!(
            "cloud-init reads the user data as a Jinja template, and {line}{}; {}",
            fault.problem,
            text.jinja_advice()
        );
        Some(Finding::new(rule, &text.path, message))
    }

    fn check_yaml(&self, text: &Text) -> Option<Finding> {
        let (rule, message) = match text.form {
            Form::Unquoted(expected) => {
                let problem = yaml::check_unquoted(&self.render(text.value)?, expected).err()?;
                let message = format!(
                    "the value is written into cloud-init's YAML unquoted, where {problem}"
                );
                (self.unquoted, message)
            }
            Form::Content => {
                let problem = self.check_content(text.value).err()?;
                let message = format!(
                    "the file is written into cloud-init's YAML unescaped, where {problem}, or set the file's encoding to base64"
                );
                (self.content, message)
            }
            Form::Encoded(depth) if go_encoder::breaks_out(&self.render(text.value)?, depth) => {
                let message = "the value has a line or paragraph separator (U+2028 or U+2029), which ends kubeadm's configuration inside cloud-init's YAML; remove that character";
                (self.encoded?, message.into())
            }
            Form::Command | Form::Encoded(_) => return None,
        };
        Some(Finding::new(rule, &text.path, message))
    }

    fn check_content(&self, content: &str) -> Result<(), &'static str> {
        yaml::check_characters(content, yaml::CONTENT_INDENT)?;
        // Rendering costs fuel, and only a file that starts with white space can be misindented.
        if content.starts_with(char::is_whitespace)
            && let Some(rendered) = self.render(content)
        {
            yaml::check_indentation(&rendered)?;
        }
        Ok(())
    }

    /// What YAML gets to read of `value`, if that is known.
    fn render<'a>(&self, value: &'a str) -> Option<Cow<'a, str>> {
        match self.jinja {
            Some(_) => jinja::sample(value),
            None => Some(value.into()),
        }
    }
}
