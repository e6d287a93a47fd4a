package capiwasm

import "capiwasm/internal/tree"

// Set replaces the value at path with the JSON of value. An empty string, list or object is written like any other.
//
// Like every edit, it creates missing parents, and works only in Generate. list[N] may add the next entry of a list;
// list[key=value] never adds one. Nil means "leave it alone", as the whole value or as a field of it, so an optional
// variable can be passed as it is.
func (f Field) Set(path string, value any) error {
	plain, err := tree.Plain(value)
	if err != nil {
		return f.blame(path, err)
	}
	return f.write(path, plain, tree.Replace)
}

// Merge merges an object into the one at path, at every depth; lists and scalars are replaced. Empty objects write
// nothing.
func (f Field) Merge(path string, value any) error {
	plain, err := tree.Plain(value)
	if err != nil {
		return f.blame(path, err)
	}
	return f.write(path, tree.WithoutEmptyObjects(plain), tree.Merge)
}

// SetEntries puts each element of the slice entries in the list at path, in place of the one whose string field key is
// the same, or else at the end. With no entries, nothing is written.
func (f Field) SetEntries(path, key string, entries any) error {
	return f.writeEntries(path, tree.StringKey(key), entries, tree.Replace)
}

// MergeEntries is like [Field.SetEntries], but an entry that exists keeps its other fields.
func (f Field) MergeEntries(path, key string, entries any) error {
	return f.writeEntries(path, tree.StringKey(key), entries, tree.Merge)
}

// SetEntriesBy is like [Field.SetEntries] for entries that several fields identify, such as a taint's key and effect.
// The fields may be of any type, and an entry may lack some of them.
func (f Field) SetEntriesBy(path string, keys []string, entries any) error {
	return f.writeEntries(path, tree.CompoundKey(keys), entries, tree.Replace)
}

// MergeEntriesBy is like [Field.SetEntriesBy], but an entry that exists keeps its other fields.
func (f Field) MergeEntriesBy(path string, keys []string, entries any) error {
	return f.writeEntries(path, tree.CompoundKey(keys), entries, tree.Merge)
}

// Append adds each element of the slice entries to the end of the list at path, even if the list has it already.
func (f Field) Append(path string, entries any) error {
	return f.writeList(path, entries, func(list, entries []any) ([]any, error) { return append(list, entries...), nil })
}

// Remove removes the field or list entry at path, if there is one. Its parents stay.
func (f Field) Remove(path string) error {
	return f.edit(path, tree.Remove)
}

func (f Field) write(path string, value any, combine tree.Combine) error {
	if value == nil {
		return nil
	}
	return f.edit(path, func(root any, path string) (any, error) {
		return tree.Update(root, path, func(old any) (any, error) { return combine(old, value) })
	})
}

func (f Field) writeEntries(path string, key tree.Key, slice any, combine tree.Combine) error {
	return f.writeList(path, slice, func(list, entries []any) ([]any, error) {
		positions, err := tree.Positions(list, key, entries)
		if err != nil {
			return nil, err
		}
		for i, position := range positions {
			if position < 0 {
				list = append(list, entries[i])
				continue
			}
			combined, err := combine(list[position], entries[i])
			if err != nil {
				return nil, err
			}
			list[position] = combined
		}
		return list, nil
	})
}

// writeList replaces the list at path with what change makes of it and of the slice's entries, if there are any.
func (f Field) writeList(path string, slice any, change func(list, entries []any) ([]any, error)) error {
	plain, err := tree.Plain(slice)
	entries, ok := plain.([]any)
	if !ok && plain != nil {
		err = tree.WrongType("a list of entries", plain)
	}
	if len(entries) == 0 {
		return f.blame(path, err)
	}
	return f.write(path, entries, func(old, _ any) (any, error) {
		list, ok := old.([]any)
		if !ok && old != nil {
			return nil, tree.WrongType("a list", old)
		}
		return change(list, entries)
	})
}

// edit runs change on the template's own copy of its body, and blames path for an error.
func (f Field) edit(path string, change func(root any, path string) (any, error)) error {
	template := f.template
	if template.topology.patcher == nil {
		return f.blame(path, errOnlyGenerate)
	}
	body, err := template.body()
	if err != nil {
		return f.blame(path, err)
	}
	if template.edited == nil {
		template.edited = tree.Clone(body)
	}
	if body, err = change(template.edited, f.At(path).path); err != nil {
		return f.blame(path, err)
	}
	template.edited = body
	return nil
}
