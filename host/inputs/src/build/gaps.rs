//! What a build could not make, in the form in which a diff compares it.

use capiwasm_manifest::{Document, Error, Fingerprint, Gap, GapKind, Loaded, Subject};

use crate::digest::fingerprint_of;

use super::{Build, Stop};

impl Build<'_> {
    /// Turns what was not built into gaps. Each has a fingerprint of all that it depends on, so that a
    /// diff can tell whether the change touches it.
    pub fn finish(
        mut self,
        subject: &Subject,
        result: Result<Vec<Document>, Stop>,
    ) -> Result<Loaded, Error> {
        let mut loaded = Loaded::default();
        let whole = self.fingerprint();
        match result {
            Ok(documents) => loaded.documents = documents,
            Err(Stop::Fatal(error)) => return Err(error),
            Err(_) if self.is_for_elsewhere => self.omissions.clear(),
            Err(Stop::Elsewhere) => {}
            Err(Stop::Unavailable(reason)) => {
                self.omissions.clear();
                let gap = gap_of(
                    subject,
                    GapKind::Unavailable,
                    reason,
                    whole,
                    self.is_related,
                );
                loaded.gaps.push(gap);
            }
            // What was left out, such as the target of a patch, may be why it failed.
            Err(Stop::Failed(reason, detail)) => {
                let (kind, reason) = match self.omissions.drain(..).next() {
                    Some(omission) => (GapKind::Unavailable, omission.reason),
                    None if !self.uncertainties.is_empty() => {
                        let why = &self.uncertainties[0].reason;
                        (GapKind::Unavailable, format!("{reason}, and {why}"))
                    }
                    None => (GapKind::Failed, reason),
                };
                loaded.gaps.push(Gap {
                    detail,
                    ..gap_of(subject, kind, reason, whole, self.is_related)
                });
            }
        }
        let settings = self.settings.fingerprint();
        for omission in self.omissions {
            let fingerprint = fingerprint_of(&[&settings.0, &omission.fingerprint.0]);
            loaded.gaps.push(gap_of(
                subject,
                GapKind::Unavailable,
                omission.reason,
                fingerprint,
                omission.is_related,
            ));
        }
        for document in &mut loaded.documents {
            for uncertainty in &self.uncertainties {
                document.origin.add_uncertainty(uncertainty.clone());
            }
        }
        // Its fingerprint is only of its name, so that an edit for another cluster is no change here.
        if self.is_for_elsewhere && self.is_related {
            let reason = "it applies Cluster API objects to another cluster, which needs a config with that `destination`";
            let fingerprint = fingerprint_of(&[subject.to_string().as_bytes()]);
            let gap = gap_of(
                subject,
                GapKind::Unavailable,
                reason.into(),
                fingerprint,
                false,
            );
            loaded.gaps.push(gap);
        }
        loaded.built_from = self.files;
        Ok(loaded)
    }
}

fn gap_of(
    subject: &Subject,
    kind: GapKind,
    reason: String,
    fingerprint: Fingerprint,
    is_related: bool,
) -> Gap {
    Gap {
        subject: subject.clone(),
        kind,
        reason,
        detail: None,
        fingerprint,
        is_related,
    }
}
