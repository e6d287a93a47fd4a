//go:build verify

package providers

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const profilesFolder = "../../../profiles"

// profile is as much of docs/reference/profiles.md as names a field.
type profile struct {
	Provider string
	Kinds    []entry
}

type entry struct {
	Kind        string
	APIVersions []string
	Defaults    []struct {
		Path, In string
		Value    any
		Drop     []string
	}
	Lists                  map[string]any
	Changes, Edits, Checks []struct{ Paths []string }
	Arguments              map[string][]string
	Otherwise              string
}

// TestVerifyCRDs compares each bundled profile with the CRDs of its provider's release.
func TestVerifyCRDs(t *testing.T) {
	releases := readReleases(t)
	files, err := filepath.Glob(filepath.Join(profilesFolder, "*.yaml"))
	must(t, err)
	for _, file := range files {
		profile := readYAML[profile](t, file)
		release, isListed := releases[profile.Provider]
		if !isListed {
			t.Errorf("releases.yaml lacks %s", profile.Provider)
		} else if release.Unavailable == "" {
			t.Run(profile.Provider, func(t *testing.T) { checkProfile(t, profile, release.definitions(t)) })
		}
	}
}

var templateOfAClass = regexp.MustCompile(`(Cluster|ControlPlane|Machine|MachinePool|Config)Template$`)

func checkProfile(t *testing.T, profile profile, definitions map[string]*apiextensionsv1.CustomResourceDefinition) {
	withoutEntry := map[string]bool{}
	for kind := range definitions {
		withoutEntry[kind] = templateOfAClass.MatchString(kind)
	}
	for _, entry := range profile.Kinds {
		kind := strings.TrimSuffix(entry.Kind, "Template")
		delete(withoutEntry, kind+"Template")
		var schemas []*schema
		for _, version := range entry.APIVersions {
			asObject, asTemplate := specSchema(definitions[kind], version), specSchema(definitions[kind+"Template"], version)
			if asObject == nil || asTemplate == nil {
				t.Errorf("%s %s or its template is not served", kind, version)
				continue
			}
			schemas = append(schemas, asObject, asTemplate)
			entry.checkDefaults(t, version, "template", asTemplate)
			// No machine is ever compared, only its template.
			if !strings.HasSuffix(kind, "Machine") {
				entry.checkDefaults(t, version, "object", asObject)
			}
			if strings.HasSuffix(kind, "ControlPlane") || strings.HasSuffix(kind, "MachinePool") {
				entry.checkEachFieldHasARule(t, version, asObject)
			}
		}
		for _, pattern := range entry.paths() {
			if !slices.ContainsFunc(schemas, func(s *schema) bool { return hasField(s, patternKeys(pattern)) }) {
				t.Errorf("%s has no field %s", kind, pattern)
			}
		}
	}
	for kind, isMissing := range withoutEntry {
		if isMissing {
			t.Errorf("%s has no entry", kind)
		}
	}
}

// paths returns each path of the entry that lies within the spec.
func (e entry) paths() (paths []string) {
	for _, field := range e.Defaults {
		paths = slices.Concat(paths, field.Drop, []string{field.Path})
	}
	for list, keys := range e.Lists {
		paths = append(paths, list)
		fields, _ := keys.([]any)
		for _, field := range fields {
			paths = append(paths, list+".*."+field.(string))
		}
	}
	for _, rule := range slices.Concat(e.Changes, e.Edits, e.Checks) {
		paths = append(paths, rule.Paths...)
	}
	for _, fields := range e.Arguments {
		paths = append(paths, fields...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || strings.HasPrefix(path, "@") })
}

var patternKey = regexp.MustCompile(`\["[^"]*"\]|[^.\[]+`)

func patternKeys(pattern string) (keys path) {
	for _, key := range patternKey.FindAllString(pattern, -1) {
		keys = append(keys, strings.Trim(key, `[]"`))
	}
	return keys
}

func hasField(s *schema, keys path) bool {
	if len(keys) == 0 || s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields {
		return true
	}
	for name, field := range children(s) {
		matches := keys[0] == "*" || keys[0] == name || s.AdditionalProperties != nil
		if matches && hasField(field, keys[1:]) {
			return true
		}
	}
	return false
}

// checkDefaults wants each default of the CRD among the entry's for that stage, with the same value.
func (e entry) checkDefaults(t *testing.T, version, stage string, s *schema) {
	walk(s, nil, func(at path, field *schema) {
		if field.Default == nil {
			return
		}
		var value any
		must(t, json.Unmarshal(field.Default.Raw, &value))
		if pattern := asPattern(s, at); !e.hasDefault(stage, pattern, value) {
			t.Errorf("%s %s lacks the default %s of %s in the %s", e.Kind, version, field.Default.Raw, pattern, stage)
		}
	})
}

func asPattern(s *schema, at path) string {
	pattern := slices.Clone(at)
	for depth := range at {
		if len(schemaAt(s, at[:depth]).Properties) == 0 {
			pattern[depth] = "*"
		}
	}
	return pattern.String()
}

func (e entry) hasDefault(stage, pattern string, value any) bool {
	for _, field := range e.Defaults {
		isInStage := slices.Contains([]string{"", "both", stage}, field.In)
		if isInStage && field.Path == pattern && reflect.DeepEqual(field.Value, value) {
			return true
		}
	}
	return false
}

func (e entry) checkEachFieldHasARule(t *testing.T, version string, s *schema) {
	var named []string
	for _, rule := range e.Changes {
		for _, pattern := range rule.Paths {
			named = append(named, strings.TrimPrefix(patternKeys(pattern)[0], "@"))
		}
	}
	for field := range s.Properties {
		if e.Otherwise == "" && !slices.Contains(named, field) && !slices.Contains(named, "*") {
			t.Errorf("%s %s has no rule for %s, and no `otherwise`", e.Kind, version, field)
		}
	}
}
