// Package compiletest type-checks Go source against this module, for tests that prove that a misuse does not compile.
package compiletest

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A Compiler imports packages from the build cache, which is much quicker than checking their sources.
type Compiler struct {
	types.Importer
	t     *testing.T
	files *token.FileSet
}

// New returns a Compiler that can import these packages and all that they depend on.
func New(t *testing.T, paths ...string) Compiler {
	t.Helper()
	arguments := append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}"}, paths...)
	listed, err := exec.Command("go", arguments...).Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exports[path] = file
	}
	files := token.NewFileSet()
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	return Compiler{Importer: importer.ForCompiler(files, "gc", open), t: t, files: files}
}

// Check returns the compiler's first complaint about a file. A syntax error fails the test, since it proves nothing.
func (c Compiler) Check(source string) error {
	c.t.Helper()
	file, err := parser.ParseFile(c.files, "source.go", source, 0)
	if err != nil {
		c.t.Fatal(err)
	}
	_, err = (&types.Config{Importer: c.Importer}).Check(file.Name.Name, c.files, []*ast.File{file}, nil)
	return err
}
