package capiwasm

import (
	"capiwasm/internal/contract"
	"capiwasm/internal/tree"
)

func init() {
	contract.GuestOf = func(plugin any) contract.Guest { return guest{plugin.(*Plugin)} }
}

// guest is a [Plugin] as the host calls it.
type guest struct{ plugin *Plugin }

func (g guest) Describe() string {
	rules, inPlace := []any{}, []any{}
	for _, rule := range g.plugin.Rules {
		described := tree.Object{"id": rule.id, "level": rule.level, "summary": rule.summary}
		if rule.effect != "" {
			described["effect"] = rule.effect
		}
		rules = append(rules, described)
	}
	for _, kind := range g.plugin.UpdatedInPlace {
		inPlace = append(inPlace, kind.name)
	}
	return tree.Text(tree.Object{
		"name": g.plugin.Name, "version": g.plugin.Version, "summary": g.plugin.Summary,
		"rules": rules, "updatedInPlace": inPlace,
	})
}

func (g guest) Discover() (string, error) {
	return definitions(g.plugin.Variables)
}

func (g guest) Generate(host contract.Host, patcher contract.Patcher) error {
	if g.plugin.Generate == nil {
		return nil
	}
	topology := newTopology(host)
	topology.patcher, topology.declared = patcher, g.plugin.Variables
	if err := g.plugin.Generate(topology); err != nil {
		return err
	}
	for _, template := range topology.templates {
		template.sendPatch()
	}
	return nil
}

func (g guest) Validate(host contract.Host) error {
	if g.plugin.Validate == nil {
		return nil
	}
	return g.plugin.Validate(newTopology(host))
}

func (g guest) Compare(before, after contract.Host) error {
	if g.plugin.Compare == nil {
		return nil
	}
	return g.plugin.Compare(newTopology(before), newTopology(after))
}
