package promises

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const checkout = "../../../"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// currentFolder is that of the version in Cargo.toml. It does not exist while that version is not being released.
func currentFolder(t *testing.T) string {
	manifest, err := os.ReadFile(checkout + "Cargo.toml")
	must(t, err)
	return "../../promises/" + string(regexp.MustCompile(`(?m)^version = "(.+)"`).FindSubmatch(manifest)[1])
}

func isBeingRecorded(t *testing.T, file string) bool {
	return os.Getenv("UPDATE_PROMISES") == "1" && strings.HasPrefix(file, currentFolder(t)+"/")
}

// checkAPI fails if a release's api.txt has a line that is gone today, or the current release's lacks one.
func checkAPI(t *testing.T, language string, today []string) {
	files, err := filepath.Glob("../../promises/*/" + language + "/api.txt")
	must(t, err)
	slices.Sort(today)
	today = slices.Compact(today)
	unpromised := slices.Clone(today)
	for _, file := range files {
		if isBeingRecorded(t, file) {
			continue
		}
		text, err := os.ReadFile(file)
		must(t, err)
		promised := strings.Split(strings.TrimSpace(string(text)), "\n")
		for _, line := range promised {
			if !slices.Contains(today, line) {
				t.Errorf("%s promises what is gone: %s", file, line)
			}
		}
		unpromised = slices.DeleteFunc(unpromised, func(line string) bool { return slices.Contains(promised, line) })
	}
	if _, err := os.Stat(currentFolder(t)); err != nil || len(unpromised) == 0 {
		return
	}
	file := currentFolder(t) + "/" + language + "/api.txt"
	if !isBeingRecorded(t, file) {
		t.Fatalf("%s lacks %q; see tests/promises/README.md", file, unpromised)
	}
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(strings.Join(unpromised, "\n")+"\n"), 0o644))
}

// The source is only parsed, so the packages that import Kubernetes cost no more than the others.
func TestTheGoSDKKeepsItsDeclarations(t *testing.T) {
	var today []string
	sdk := os.DirFS(checkout + "guest/go")
	must(t, fs.WalkDir(sdk, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "internal/") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), checkout+"guest/go/"+path, nil, 0)
		if err != nil {
			return err
		}
		ast.FileExports(file)
		for _, line := range declarations(file) {
			today = append(today, filepath.Join("capiwasm", filepath.Dir(path))+": "+line)
		}
		return nil
	}))
	checkAPI(t, "go", today)
}

func declarations(file *ast.File) (lines []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			receiver := typesOf(node.Recv)
			if receiver == "" || ast.IsExported(strings.TrimPrefix(receiver, "*")) {
				lines = append(lines, "func "+strings.TrimPrefix(receiver+".", ".")+node.Name.Name+signature(node.Type))
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				lines = append(lines, "value "+name.Name)
			}
		case *ast.TypeSpec:
			lines = append(lines, typeLines(node)...)
		default:
			return true
		}
		return false
	})
	return lines
}

// Each field has a line of its own, since a release may add one.
func typeLines(spec *ast.TypeSpec) []string {
	name := "type " + spec.Name.Name
	structure, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return []string{name + " " + typeText(spec.Type)}
	}
	lines := []string{name + " struct"}
	for _, field := range structure.Fields.List {
		if len(field.Names) == 0 {
			lines = append(lines, name+" embeds "+typeText(field.Type))
		}
		for _, fieldName := range field.Names {
			lines = append(lines, name+"."+fieldName.Name+" "+typeText(field.Type))
		}
	}
	return lines
}

// The names of parameters are left out, since no caller depends on them.
func signature(function *ast.FuncType) string {
	return "(" + typesOf(function.Params) + ") (" + typesOf(function.Results) + ")"
}

func typeText(expression ast.Expr) string {
	if function, isFunction := expression.(*ast.FuncType); isFunction {
		return "func" + signature(function)
	}
	return types.ExprString(expression)
}

func typesOf(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var texts []string
	for _, field := range fields.List {
		texts = append(texts, slices.Repeat([]string{typeText(field.Type)}, max(1, len(field.Names)))...)
	}
	return strings.Join(texts, ", ")
}

func python(t *testing.T, script string) string {
	process := exec.Command("python3", "-B", script)
	process.Env, process.Stderr = append(os.Environ(), "PYTHONPATH="+checkout+"guest/python"), os.Stderr
	output, err := process.Output()
	must(t, err)
	return string(output)
}

func TestThePythonSDKKeepsItsNames(t *testing.T) {
	checkAPI(t, "python", strings.Split(strings.TrimSpace(python(t, "python_api.py")), "\n"))
}

func TestPythonPluginsGiveTheSameSchemasAndPatches(t *testing.T) {
	plugins, err := filepath.Glob("../../promises/*/python/plugin.py")
	if len(plugins) == 0 {
		t.Fatalf("no release has a Python plugin: %v", err)
	}
	for _, plugin := range plugins {
		file, today := filepath.Join(filepath.Dir(plugin), "output.json"), python(t, plugin)
		if isBeingRecorded(t, file) {
			must(t, os.WriteFile(file, []byte(today), 0o644))
		}
		recorded, err := os.ReadFile(file)
		must(t, err)
		if string(recorded) != today {
			t.Errorf("%s is now:\n%s", file, today)
		}
	}
}
