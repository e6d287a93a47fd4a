package capiwasm

import (
	"fmt"
	"strconv"

	"capiwasm/internal/tree"
)

// Field is a place in a template, which may hold nothing. It knows its path, so its errors and findings name it. Paths
// given to its methods start here, and "" is the field itself.
//
//	network.vpc.id                       a field
//	networkInterfaces[0].subnetName      an entry of a list
//	resources[kind=ManagedCluster].spec  the entry whose kind is that string; two are an error
//	nodeLabels["example.com/tier"]       a key that holds dots
//	.spec.template.metadata.labels       from the root of the template
//
// Null counts as nothing. A parent of the wrong type is an error. Paths have no escapes: write keys that users choose
// with [Field.Merge] and [Field.MergeEntries].
type Field struct {
	template *Template
	path     string
}

// At returns the field at path.
func (f Field) At(path string) Field {
	return Field{f.template, tree.Join(f.path, path)}
}

// Get decodes the value at path as json.Unmarshal does, except that a number in an interface is a json.Number. If
// there is no value, into is left as it is.
func (f Field) Get(path string, into any) (found bool, err error) {
	value, err := f.find(path)
	if value == nil {
		return false, err
	}
	if text, ok := value.(string); ok {
		if into, ok := into.(*string); ok {
			*into = text
			return true, nil
		}
	}
	err = tree.Decode(tree.Text(value), into)
	return err == nil, f.blame(path, err)
}

// Has says whether path holds a value.
func (f Field) Has(path string) (bool, error) {
	value, err := f.find(path)
	return value != nil, err
}

// Items returns the entries of the list at path, by index; none if it is absent.
func (f Field) Items(path string) ([]Field, error) {
	list, err := f.list(path)
	items := make([]Field, len(list))
	for i := range items {
		items[i] = f.At(path).At("[" + strconv.Itoa(i) + "]")
	}
	return items, err
}

// Reportf reports that the value at path breaks a rule. The host adds the rule, role and path, so the message says only
// what is wrong and what is allowed.
func (f Field) Reportf(rule Rule, path, format string, args ...any) {
	f.template.topology.host.Report(rule.id, f.template.index, f.At(path).path, fmt.Sprintf(format, args...))
}

// Errorf is fmt.Errorf with the template's role and path in front. Unlike a [Rule], no operator can silence it.
func (f Field) Errorf(path, format string, args ...any) error {
	return f.blame(path, fmt.Errorf(format, args...))
}

func (f Field) blame(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s: %w", f.template.Role(), f.At(path).path, err)
}

func (f Field) find(path string) (any, error) {
	value, err := f.template.body()
	if err == nil {
		value, err = tree.Find(value, f.At(path).path)
	}
	if err != nil {
		return nil, f.blame(path, err)
	}
	return value, nil
}

func (f Field) list(path string) ([]any, error) {
	value, err := f.find(path)
	list, ok := value.([]any)
	if !ok && value != nil {
		return nil, f.blame(path, tree.WrongType("a list", value))
	}
	return list, err
}
