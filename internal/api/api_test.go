// Package api_test holds the public packages to the promises in api.txt.
package api_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const listFile = "api.txt"

func TestThePublicAPIIsKeptAndItsListIsCurrent(t *testing.T) {
	data, err := os.ReadFile(listFile)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\r' || r == '\n' })
	var exported []string
	for _, pkg := range publicPackages(t) {
		for _, name := range pkg.Scope().Names() {
			exported = append(exported, describe(pkg.Scope().Lookup(name))...)
		}
	}
	for _, line := range without(promised, exported) {
		t.Errorf("gone or changed: %s; a released name is kept for ever, so add a new one beside it", line)
	}
	added := without(exported, promised)
	if os.Getenv("BELAY_WRITE_DOCS") != "" { // which only adds
		all := slices.Sorted(slices.Values(append(promised, added...)))
		if err := os.WriteFile(listFile, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range added {
		t.Errorf("new: %s; unexport it, or promise it with: go tool -modfile=task.mod task docs", line)
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(some, line) })
}

func publicPackages(t *testing.T) (public []*types.Package) {
	out, err := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}",
		"belay/agent", "belay/burpapi", "belay/config", "belay/mcpclient", "belay/privacy", "belay/tui").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(file) }).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		public = append(public, pkg)
	}
	return public
}

// describe returns a line for an exported name, and for a type one more for each exported field and method.
func describe(o types.Object) []string {
	if !o.Exported() {
		return nil
	}
	name := o.Pkg().Name() + "." + o.Name()
	switch o.(type) {
	case *types.Const:
		return []string{name + " const " + spell(o.Type())}
	case *types.Var:
		return []string{name + " var " + spell(o.Type())}
	case *types.Func:
		return []string{name + " " + spell(o.Type())}
	}
	var lines []string
	if fields, ok := o.Type().Underlying().(*types.Struct); ok {
		lines = append(lines, name+" type struct")
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprintf("%s.%s field %s", name, field.Name(), spell(field.Type())))
			}
		}
	} else {
		lines = append(lines, name+" type "+spell(o.Type().Underlying()))
	}
	for method := range types.NewMethodSet(types.NewPointer(o.Type())).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, fmt.Sprintf("%s.%s %s", name, method.Obj().Name(), spell(method.Type())))
		}
	}
	return lines
}

// spell leaves out the names of a function's parameters, which are free to change.
func spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(list *types.Tuple) *types.Tuple {
	var all []*types.Var
	for v := range list.Variables() {
		all = append(all, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(all...)
}
