// Package conventions_test has only tests, which read the whole repository. They keep the Markdown pages tied to each other
// and to the code, hold the imports to the architecture, and check the one rule of style for which the linters have no check.
package conventions_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type page struct {
	anchors, links []string
	inTables       []string // the links that stand in a table
}

// anchorOf returns the anchor of a heading by GitHub's rule, which differs from goldmark's.
func anchorOf(heading string) string {
	kept := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), "")
	return strings.ReplaceAll(kept, " ", "-")
}

func readPage(t *testing.T, files fs.FS, name string) (p page) {
	source, err := fs.ReadFile(files, name)
	must(t, err)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	must(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			p.anchors = append(p.anchors, anchorOf(string(n.Lines().Value(source))))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
			if n.Parent().Kind() == table.KindTableCell {
				p.inTables = append(p.inTables, string(n.Destination))
			}
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func pageNames(t *testing.T, files fs.FS) []string {
	docs, err := fs.Glob(files, "docs/*.md")
	must(t, err)
	return append(docs, "CHANGELOG.md", "CONTRIBUTING.md", "README.md")
}

// problems lists the links that lead nowhere, and the pages that no table of the README links to.
func problems(t *testing.T, files fs.FS) (found []string) {
	names, pages := pageNames(t, files), map[string]page{}
	for _, name := range names {
		pages[name] = readPage(t, files, name)
	}
	for _, name := range names {
		if name != "README.md" && !slices.Contains(pages["README.md"].inTables, name) {
			found = append(found, name+" is not in the README's table")
		}
		for _, link := range pages[name].links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(files, target); err != nil || hasAnchor && !slices.Contains(pages[target].anchors, anchor) {
				found = append(found, fmt.Sprintf("%s has a broken link to %s", name, link))
			}
		}
	}
	return found
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsListed(t *testing.T) {
	for _, problem := range problems(t, os.DirFS("../..")) {
		t.Error(problem)
	}
}

func TestEachKindOfProblemIsFound(t *testing.T) {
	got := problems(t, fstest.MapFS{
		"README.md": {Data: []byte("[b](docs/b.md) ![](gone.svg)\n\n| Page |\n|---|\n" +
			"| [a](docs/a.md), [c](CONTRIBUTING.md), [d](CHANGELOG.md) |\n")},
		"CONTRIBUTING.md": {Data: []byte("[good](docs/a.md#burps-ai) [bad](docs/a.md#code) " +
			"`[code](gone.md)` [far](https://example.com/gone.md)")},
		"docs/a.md": {Data: []byte("## Burp's `AI`\n\n```\n# code\n```\n" +
			"[good](#burps-ai) [good](../README.md) [bad](#gone) [bad](gone.md)")},
		"docs/b.md":    {},
		"CHANGELOG.md": {},
	})
	want := []string{
		"docs/a.md has a broken link to #gone", "docs/a.md has a broken link to gone.md", "docs/b.md is not in the README's table",
		"CONTRIBUTING.md has a broken link to docs/a.md#code", "README.md has a broken link to gone.svg",
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %q", got)
	}
}

func TestEveryTestThatAPageNamesExists(t *testing.T) {
	files := os.DirFS("../..")
	var tests []byte
	must(t, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(files, name)
		tests = append(tests, source...)
		return err
	}))
	for _, name := range pageNames(t, files) {
		source, err := fs.ReadFile(files, name)
		must(t, err)
		for _, named := range regexp.MustCompile("`(Test[A-Z]\\w+)`").FindAllSubmatch(source, -1) {
			if !bytes.Contains(tests, fmt.Appendf(nil, "func %s(", named[1])) {
				t.Errorf("%s names %s, which is no test", name, named[1])
			}
		}
	}
}

func TestEverySourcePathThatAPageNamesExists(t *testing.T) {
	files := os.DirFS("../..")
	const folders = "agent|burpapi|cmd|config|internal|mcpclient|privacy|tui"
	sourcePath := regexp.MustCompile("[` ]((?:\\./)?(?:" + folders + ")/[\\w/.*-]*[\\w*])[` \n]")
	for _, name := range pageNames(t, files) {
		source, err := fs.ReadFile(files, name)
		must(t, err)
		for _, named := range sourcePath.FindAllSubmatch(source, -1) {
			found, _ := fs.Glob(files, strings.NewReplacer("./", "", "NAME", "*").Replace(string(named[1])))
			if len(found) == 0 {
				t.Errorf("%s names %s, which is not there", name, named[1])
			}
		}
	}
}
