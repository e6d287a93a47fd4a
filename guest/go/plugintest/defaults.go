package plugintest

import "capiwasm/internal/tree"

// withDefaults fills in the variables' defaults, as Cluster API's webhook does before any hook is called.
func (f Fixture) withDefaults() (Fixture, error) {
	text, err := f.Discover()
	if err != nil {
		return f, err
	}
	var definitions []struct {
		Name   string
		Schema struct{ OpenAPIV3Schema tree.Object }
	}
	f.must(tree.Decode(string(text), &definitions))
	for _, definition := range definitions {
		// The Cluster's value has a default even if it is not set; an override only if it is.
		own := variableKey{"", definition.Name}
		for key, value := range with(f.variables, own, f.variables[own]) {
			if key.name == definition.Name {
				f.variables = with(f.variables, key, defaulted(tree.Clone(value), definition.Schema.OpenAPIV3Schema))
			}
		}
	}
	return f, nil
}

func defaulted(value, schema any) any {
	keywords, _ := schema.(tree.Object)
	if value == nil {
		value = tree.Clone(keywords["default"])
	}
	switch value := value.(type) {
	case []any:
		for i, entry := range value {
			value[i] = defaulted(entry, keywords["items"])
		}
	case tree.Object:
		for key, field := range value {
			value[key] = defaulted(field, keywords["additionalProperties"])
		}
		properties, _ := keywords["properties"].(tree.Object)
		for key, property := range properties {
			if field := defaulted(value[key], property); field != nil {
				value[key] = field
			}
		}
	}
	return value
}
