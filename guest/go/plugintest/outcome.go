package plugintest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"capiwasm"
	"capiwasm/internal/contract"
	"capiwasm/internal/tree"
)

// Outcome is what a hook did.
type Outcome struct {
	// Patches has, for each role that changed, the difference as an RFC 6902 patch.
	Patches map[string]string
	// Findings is what was reported, sorted.
	Findings []Finding
	// Patched is the fixture with the patches applied, on which to run the next hook.
	Patched Fixture
}

// Finding is one report of a rule.
type Finding struct {
	// Rule is the rule's id.
	Rule string
	// Role is that of the template that it is about, if any.
	Role string
	// Field is a path from the root of that template, or else in the variables.
	Field string
	// Message says what is wrong.
	Message string
}

// Discover returns the plugin's variables and their schemas, as Cluster API discovers them.
func (f Fixture) Discover() (JSON, error) {
	text, err := contract.GuestOf(f.plugin).Discover(tree.Text(f.settings))
	return JSON(text), err
}

// Generate runs [capiwasm.Plugin.Edits] and [capiwasm.Plugin.Generate], and applies their patches. Findings do not make
// it an error.
//
// A plugin that has Edits is run a second time, with no pool's result reused for another. It is an error if that gives
// other patches or findings, since an edit then depends on more than its spec and its scope.
func (f Fixture) Generate() (*Outcome, error) {
	f, err := f.withDefaults()
	if err != nil {
		return nil, err
	}
	outcome, err := f.record().generate()
	if err != nil || len(f.plugin.Edits) == 0 {
		return outcome, err
	}
	host := f.record()
	host.withoutReuse = true
	again, err := host.generate()
	if err == nil {
		err = outcome.differenceFrom(again, host.roles)
	}
	if err != nil {
		return nil, fmt.Errorf("an Edit keeps state, or depends on the order of a map: on a second run, %w", err)
	}
	return outcome, nil
}

func (r *recorder) generate() (*Outcome, error) {
	return r.finish(contract.GuestOf(r.fixture.plugin).Generate(r, r))
}

func (o *Outcome) differenceFrom(again *Outcome, roles []string) error {
	for _, role := range roles {
		if again.Patches[role] != o.Patches[role] {
			return fmt.Errorf("%s gets %s and not %s", role, cmp.Or(again.Patches[role], "no patch"), cmp.Or(o.Patches[role], "no patch"))
		}
	}
	if !slices.Equal(again.Findings, o.Findings) {
		return fmt.Errorf("the findings are %v and not %v", again.Findings, o.Findings)
	}
	return nil
}

// Validate runs [capiwasm.Plugin.Validate].
func (f Fixture) Validate() (*Outcome, error) {
	host := f.record()
	return host.finish(contract.GuestOf(f.plugin).Validate(host))
}

// Reconcile runs [Fixture.Generate], then [Fixture.Validate] on its result, and gathers the findings of both.
func (f Fixture) Reconcile() (*Outcome, error) {
	generated, err := f.Generate()
	if err != nil {
		return nil, err
	}
	host := generated.Patched.record()
	host.outcome = generated
	return host.finish(contract.GuestOf(f.plugin).Validate(host))
}

// Settle is like [Fixture.Reconcile], but it is an error if the plugin, run again on its own output, patches anything.
func (f Fixture) Settle() (*Outcome, error) {
	outcome, err := f.Reconcile()
	if err != nil {
		return nil, err
	}
	again, err := outcome.Patched.Generate()
	if err != nil {
		return nil, err
	}
	if roles := slices.Sorted(maps.Keys(again.Patches)); len(roles) > 0 {
		return nil, fmt.Errorf("a second run patches %s: %s", roles[0], again.Patches[roles[0]])
	}
	return outcome, nil
}

// Compare runs [capiwasm.Plugin.Compare] on an update from this fixture to another.
func (f Fixture) Compare(after Fixture) (*Outcome, error) {
	f.cost = after.cost
	old, host := f.record(), after.record()
	old.outcome = host.outcome
	return host.finish(contract.GuestOf(f.plugin).Compare(old, host))
}

func (r *recorder) finish(err error) (*Outcome, error) {
	if err := cmp.Or(err, r.err); err != nil {
		return nil, err
	}
	for _, finding := range r.outcome.Findings {
		if !slices.ContainsFunc(r.fixture.plugin.Rules, func(rule capiwasm.Rule) bool { return rule.ID() == finding.Rule }) {
			return nil, fmt.Errorf("the rule %s is not in Plugin.Rules", finding.Rule)
		}
	}
	slices.SortFunc(r.outcome.Findings, func(a, b Finding) int {
		return cmp.Or(
			strings.Compare(a.Rule, b.Rule), strings.Compare(a.Role, b.Role),
			strings.Compare(a.Field, b.Field), strings.Compare(a.Message, b.Message),
		)
	})
	return r.outcome, nil
}

// Rules returns the ids of the rules that were reported, sorted, each once.
func (o *Outcome) Rules() []string {
	var rules []string
	for _, finding := range o.Findings {
		rules = append(rules, finding.Rule)
	}
	return slices.Compact(rules)
}

// Value returns what the patched template of a role has at a path, or nil. Numbers are json.Number.
func (o *Outcome) Value(role, path string) any {
	f := o.Patched
	f.t.Helper()
	if f.objects[role] == nil {
		f.t.Fatalf("no template has the role %s", role)
	}
	value, err := tree.Find(f.objects[role], tree.Join(tree.Spec, path))
	f.must(err)
	return tree.Clone(value)
}

// Expect fails the test unless [Outcome.Value] is the same JSON as want. Nil expects no value.
func (o *Outcome) Expect(role, path string, want any) {
	f := o.Patched
	f.t.Helper()
	if got, want := o.Value(role, path), f.tree(want); !tree.Equal(got, want) {
		f.t.Errorf("%s: %s\n got %s\nwant %s", role, path, tree.Text(got), tree.Text(want))
	}
}
