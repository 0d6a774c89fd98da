package conventions_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// The size of a manual that people finish.
const (
	maxPages = 14
	maxWords = 14000 // of the README and the written pages, as wc -w counts them
)

// isGenerated reports whether a page is made from the program's own tables. Each has a test that uses package docstest.
func isGenerated(name string) bool {
	return slices.Contains([]string{"docs/commands.md", "docs/keys.md", "docs/settings.md", "docs/tools.md"}, name)
}

// excesses says in what way the manual is too large.
func excesses(t *testing.T, files fs.FS) (found []string) {
	var pages []string
	must(t, fs.WalkDir(files, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	}))
	if len(pages) > maxPages {
		found = append(found, fmt.Sprintf("%d pages", len(pages)))
	}
	words := 0
	for _, name := range append(slices.DeleteFunc(pages, isGenerated), "README.md") {
		source, err := fs.ReadFile(files, name)
		must(t, err)
		words += len(strings.Fields(string(source)))
	}
	if words > maxWords {
		found = append(found, fmt.Sprintf("%d written words", words))
	}
	return found
}

func TestTheManualIsShortEnoughToFinish(t *testing.T) {
	for _, excess := range excesses(t, os.DirFS("../..")) {
		t.Errorf("the manual has %s, and may have %d pages and %d words; move a method or a reason into a comment",
			excess, maxPages, maxWords)
	}
}

func TestOnePageOrWordTooManyIsFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md":    {Data: []byte(strings.Repeat("word ", maxWords))},
		"docs/keys.md": {Data: []byte("generated words are free")},
	}
	for i := range maxPages - 1 {
		files[fmt.Sprintf("docs/%d.md", i)] = &fstest.MapFile{}
	}
	if got := excesses(t, files); got != nil {
		t.Errorf("at the limits, found %q", got)
	}
	files["docs/below/more.md"] = &fstest.MapFile{Data: []byte("word")}
	if got := excesses(t, files); !slices.Equal(got, []string{"15 pages", "14001 written words"}) {
		t.Errorf("past the limits, found %q", got)
	}
}

func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	files := os.DirFS("../..")
	pageName := regexp.MustCompile(`[ "(/](docs/[a-z-]+\.md)`)
	must(t, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		isSource := slices.Contains([]string{".go", ".java", ".md", ".tmpl", ".yml"}, path.Ext(name))
		if err != nil || !isSource || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(files, name)
		for _, named := range pageName.FindAllSubmatch(source, -1) {
			if _, missing := fs.Stat(files, string(named[1])); missing != nil {
				t.Errorf("%s names %s, which is not there", name, named[1])
			}
		}
		return err
	}))
}
