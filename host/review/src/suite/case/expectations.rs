//! Checks one expectation against what came of the Cluster.

use capiwasm_manifest::Diagnostic;
use capiwasm_topology::{Apply, Fleet};

use crate::secrets::{Outcome, Side};
use crate::suite::censor::Seen;
use crate::suite::check::Check;
use crate::suite::checked::Checked;
use crate::suite::comparison::Update;
use crate::suite::snapshot::Selection;
use crate::suite::{Failure, Runner, changes, with_messages};

use super::Case;

impl Case<'_> {
    /// Storage adds fields to a v1beta1 kubeadm template and drops others. An expectation may have
    /// them as they are rendered, or as the template has them.
    pub(super) fn check_in_either_spelling(
        &self,
        check: &Check,
        outcome: Outcome,
        seen: &Seen,
        checked: &mut Checked,
    ) -> Result<(), Failure> {
        let (Check::Field(..) | Check::Snapshot(..), Some(rendered)) = (check, outcome.rendered())
        else {
            return self.check_one(check, outcome, seen, checked);
        };
        if let Check::Snapshot(_, _, target) = check {
            let Runner { suite, options, .. } = self.runner;
            let name = target.file_of(self.name)?;
            options.snapshots.claim(suite.folder(), &name)?;
        }
        let Err(failure) = self.check_one(check, outcome, seen, checked) else {
            return Ok(());
        };
        let Some(spelled) = self.after().fleet.as_spelled(rendered) else {
            return Err(failure);
        };
        self.check_one(check, Outcome::Rendered(&spelled), seen, checked)
            .map_err(|_| failure)
    }

    fn check_one(
        &self,
        check: &Check,
        outcome: Outcome,
        seen: &Seen,
        checked: &mut Checked,
    ) -> Result<(), Failure> {
        let report = outcome.report();
        match (check, outcome.rendered()) {
            (Check::Warns(phrase), _) => Ok(self.check_warning(phrase, report, seen)?),
            (Check::NoWarning, _) if self.counted_warnings(report).next().is_none() => Ok(()),
            (Check::NoWarning, _) => Err(self
                .failing("there are warnings", self.counted_warnings(report), seen)
                .into()),
            (Check::Refused(phrase), None) => Ok(self.check_refusal(phrase, report, seen)?),
            (Check::Refused(_), Some(_)) => Err(self
                .failing("the Cluster is not refused", report.warnings(), seen)
                .into()),
            (_, None) => Err(self
                .failing("the Cluster is refused", report.errors(), seen)
                .into()),
            (Check::Accepted, Some(_)) => Ok(()),
            (Check::Field(objects, path, matcher), Some(rendered)) => objects
                .of(rendered)?
                .into_iter()
                .try_for_each(|(role, object)| matcher.check(role, object, path, || seen.mask())),
            (Check::Snapshot(objects, path, target), Some(rendered)) => {
                let Runner {
                    suite,
                    options,
                    substitutes,
                    ..
                } = self.runner;
                let found = Selection::new(objects, path.as_ref(), rendered, seen)?;
                let written = options.snapshots.check(
                    suite.folder(),
                    &target.file_of(self.name)?,
                    &found,
                    seen,
                    *substitutes,
                )?;
                checked
                    .snapshots_written
                    .extend(written.map(|file| file.display().to_string()));
                Ok(())
            }
            (Check::Replaces(roles), Some(_)) => self.update()?.replaces(roles),
            (Check::SameAs(paths), Some(_)) => {
                self.check_same_as(self.runner.references[paths.as_slice()])
            }
        }
    }

    fn check_same_as(&self, fleet: &Fleet) -> Result<(), Failure> {
        const UNUSABLE: &str = "the `sameAs` inputs cannot be used";
        let written = fleet.document(self.name).map_err(|refusal| {
            with_messages(Diagnostic::error(UNUSABLE), refusal.report.errors())
        })?;
        let cluster = &changes::to_cluster(self.test, written).map_err(|problem| {
            self.censor.about_inputs(
                &problem,
                Side {
                    fleet,
                    cluster: written,
                },
            )
        })?;
        let side = Side { fleet, cluster };
        let old = side.running().map_err(|refusal| {
            let problem =
                self.censor
                    .with_errors(Diagnostic::error(UNUSABLE), side, &refusal.report);
            if self.test.has_changes() {
                problem.help("the test's changes are made there too, so they must suit both sides")
            } else {
                problem
            }
        })?;
        Update::new(side, &old, self.after(), Apply::Client, self.censor).changes_nothing()
    }
}
