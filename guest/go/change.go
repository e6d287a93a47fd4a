package capiwasm

import "capiwasm/internal/tree"

// Change is one role's template on both sides of an update.
type Change struct {
	// Before is the template as it is live, and After as it would become. Report findings on After.
	Before, After *Template

	_ struct{}
}

// ChangesSince pairs each template of a kind with the one that had its role and kind before. Templates that were added
// or removed have no pair.
func (t *Topology) ChangesSince(before *Topology, kind Kind) ([]Change, error) {
	templates, err := t.Select(kind)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, after := range templates {
		old := before.Template(after.Role())
		if old == nil {
			continue
		}
		is, err := old.Is(kind)
		if err != nil {
			return nil, err
		}
		if is {
			changes = append(changes, Change{Before: old, After: after})
		}
	}
	return changes, nil
}

// Immutable reports the rule for each of the paths that is set, changed or removed.
func (c Change) Immutable(rule Rule, paths ...string) error {
	return c.forbid(rule, paths, false)
}

// ImmutableOnceSet is like [Change.Immutable], but a field that had no value may get one.
func (c Change) ImmutableOnceSet(rule Rule, paths ...string) error {
	return c.forbid(rule, paths, true)
}

func (c Change) forbid(rule Rule, paths []string, maySet bool) error {
	for _, path := range paths {
		before, err := c.Before.find(path)
		if err != nil {
			return err
		}
		if before == nil && maySet {
			continue
		}
		after, err := c.After.find(path)
		if err != nil {
			return err
		}
		if !tree.Equal(before, after) {
			c.After.Reportf(rule, path, "cannot change from %s to %s", shown(before), shown(after))
		}
	}
	return nil
}

func shown(value any) string {
	if value == nil {
		return "unset"
	}
	return tree.Text(value)
}
