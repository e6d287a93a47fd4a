package capiwasm

import (
	"encoding/json"
	"fmt"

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

func (g guest) Discover(settings string) (string, error) {
	for _, edit := range g.plugin.Edits {
		if edit.mistake != nil {
			return "", edit.mistake
		}
	}
	var ready []tree.Object
	if g.plugin.Definitions != nil {
		list, err := g.plugin.Definitions(json.RawMessage(settings))
		if err != nil {
			return "", err
		}
		text, err := tree.Encode(list)
		if err == nil {
			err = tree.Decode(text, &ready)
		}
		if err != nil {
			return "", fmt.Errorf("Plugin.Definitions: %w", err)
		}
	}
	return definitions(g.plugin.Variables, ready)
}

func (g guest) Generate(host contract.Host, patcher contract.Patcher) error {
	topology := newTopology(host)
	topology.patcher, topology.declared, topology.edits = patcher, g.plugin.Variables, g.plugin.Edits
	for _, edit := range g.plugin.Edits {
		if err := edit.run(edit, topology); err != nil {
			return err
		}
	}
	if g.plugin.Generate != nil {
		if err := g.plugin.Generate(topology); err != nil {
			return err
		}
	}
	for _, template := range topology.templates {
		template.sendPatches()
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
