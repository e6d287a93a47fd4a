package capiwasm

// Rule is a named check. The operator may change its level or silence it, so after reporting one, carry on as if it
// were silenced. A check that guards the patch itself returns an error instead.
//
// List each rule in [Plugin.Rules]: reporting any other fails the hook.
type Rule struct{ id, level, summary, effect string }

// ErrorRule is a rule whose findings fail the hook. The summary tells users what must hold.
func ErrorRule(id, summary string) Rule {
	return Rule{id: id, level: "error", summary: summary}
}

// WarningRule is a rule whose findings are logged, counted and shown by offline commands.
func WarningRule(id, summary string) Rule {
	return Rule{id: id, level: "warning", summary: summary}
}

// ReplacesRule is a warning for [Plugin.Compare], whose findings say that the update replaces the machines of the
// template's control plane or pool. A finding about a template that has no machines, or about no template, stands for
// all the Cluster's machines.
func ReplacesRule(id, summary string) Rule {
	return Rule{id: id, level: "warning", summary: summary, effect: "replaced"}
}

// UnknownRule is like [ReplacesRule], but its findings say that the effect is not known.
func UnknownRule(id, summary string) Rule {
	return Rule{id: id, level: "warning", summary: summary, effect: "unknown"}
}

// ID is the name by which messages and capiwasm.yaml know the rule.
func (r Rule) ID() string {
	return r.id
}
