package conventions_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// hiddenStatements returns the place of each statement other than := in the head of an if or a switch, in all Go files.
func hiddenStatements(t *testing.T, files fs.FS) (places []string) {
	positions := token.NewFileSet()
	must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(name, ".go"):
			return nil
		}
		source, err := fs.ReadFile(files, name)
		must(t, err)
		file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
		must(t, err)
		for node := range ast.Preorder(file) {
			if statement := statementInHead(node); statement != nil && !isDeclaration(statement) {
				places = append(places, positions.Position(statement.Pos()).String())
			}
		}
		return nil
	}))
	return places
}

// statementInHead returns what stands before the semicolon of an if or a switch, or nil.
func statementInHead(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

func isDeclaration(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

func TestNoStatementHidesInACondition(t *testing.T) {
	for _, place := range hiddenStatements(t, os.DirFS("../..")) {
		t.Errorf("%s: only := may stand in the head of an if or a switch; give this statement a line of its own", place)
	}
}

func TestEachKindOfHiddenStatementIsFound(t *testing.T) {
	got := hiddenStatements(t, fstest.MapFS{"a/a.go": {Data: []byte(`package a
func f() {
if x := g(); x {}
if x = g(); x {}
if x {} else if g(); x {}
switch n++; {}
switch n += 2; v.(type) {}
switch v := v.(type) {}
}`)}})
	if want := []string{"a/a.go:4:4", "a/a.go:5:17", "a/a.go:6:8", "a/a.go:7:8"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}
