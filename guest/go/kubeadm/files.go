package kubeadm

import (
	"cmp"
	"maps"
	"slices"

	"capiwasm"
)

// File is a file to write on each machine.
type File struct {
	// Path is absolute.
	Path string
	// Content is limited by Cluster API to 10,240 characters. It goes into cloud-init's Jinja template unescaped, so
	// it must not start with a space, and {{, {% and {# are not mere text.
	Content string
	// SecretName and SecretKey name a value in the Cluster's namespace to write in place of Content.
	SecretName, SecretKey string
	// Owner and Permissions may be empty. [SetFiles] then writes root:root and 0644.
	Owner, Permissions string

	_ struct{}
}

// SetFiles adds files. One whose path the template already has takes that entry's place.
func SetFiles(template *capiwasm.Template, files ...File) error {
	files = slices.Clone(files)
	for i, file := range files {
		files[i].Owner, files[i].Permissions = cmp.Or(file.Owner, "root:root"), cmp.Or(file.Permissions, "0644")
	}
	return SetFilesAsGiven(template, files...)
}

// SetFilesAsGiven is like [SetFiles], but writes no owner or permissions that a file does not have.
func SetFilesAsGiven(template *capiwasm.Template, files ...File) error {
	config, err := Config(template)
	if err != nil {
		return err
	}
	var entries []map[string]any
	for _, file := range files {
		entry := map[string]any{"owner": file.Owner, "permissions": file.Permissions}
		maps.DeleteFunc(entry, func(_ string, value any) bool { return value == "" })
		entry["path"] = file.Path
		switch {
		case file.SecretName == "" && file.SecretKey == "":
			entry["content"] = file.Content
		case file.SecretName != "" && file.SecretKey != "" && file.Content == "":
			entry["contentFrom"] = map[string]any{"secret": map[string]any{"name": file.SecretName, "key": file.SecretKey}}
		default:
			return config.Errorf("files", "%s needs either Content, or both SecretName and SecretKey", file.Path)
		}
		entries = append(entries, entry)
	}
	return config.SetEntries("files", "path", entries)
}
