package capiwasm

// Rule is a named check. The operator may change its level or silence it, so after reporting one, carry on as if it
// were silenced. A check that guards the patch itself returns an error instead.
//
// List each rule in [Plugin.Rules]: reporting any other fails the hook.
type Rule struct{ id, level, summary string }

// ErrorRule is a rule whose findings fail the hook. The summary tells users what must hold.
func ErrorRule(id, summary string) Rule {
	return Rule{id, "error", summary}
}

// WarningRule is a rule whose findings are logged, counted and shown by offline commands.
func WarningRule(id, summary string) Rule {
	return Rule{id, "warning", summary}
}

// ID is the name by which messages and capiwasm.yaml know the rule.
func (r Rule) ID() string {
	return r.id
}
