// Package docstest keeps the generated pages of the manual current. A test makes a page, or one section of it, from a table
// that the program uses, and passes it to [File] or [Section]. They fail the test if the saved text differs, and with
// BELAY_WRITE_DOCS set they save the new text instead, which is what the docs task does.
package docstest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// File compares a whole file with the text that it should hold.
func File(t *testing.T, path, want string) {
	t.Helper()
	switch {
	case read(path) == want:
	case os.Getenv("BELAY_WRITE_DOCS") == "":
		t.Errorf("%s is stale; run go tool -modfile=task.mod task docs, and read the diff", path)
	default:
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Section compares what stands under a second-level heading of a page in docs, up to the next such heading, with a text.
func Section(t *testing.T, page, heading, want string) {
	t.Helper()
	path := filepath.Join(repository(t), "docs", page)
	text, found := withSection(read(path), heading, want)
	if !found {
		t.Fatalf("docs/%s has no heading %q; add it where the section belongs", page, "## "+heading)
	}
	File(t, path, text)
}

// withSection replaces what stands under a heading.
func withSection(page, heading, body string) (text string, found bool) {
	line := "\n## " + heading + "\n"
	before, rest, found := strings.Cut(page, line)
	text = before + line + "\n" + body
	if next := strings.Index(rest, "\n## "); next >= 0 {
		text += rest[next:]
	}
	return text, found
}

// read returns the text of a file with LF as its line end, or "" if it cannot be read.
func read(path string) string {
	saved, _ := os.ReadFile(path)
	return strings.ReplaceAll(string(saved), "\r\n", "\n")
}

// repository returns the nearest folder above the test's that has a go.mod.
func repository(t *testing.T) string {
	t.Helper()
	folder, err := os.Getwd()
	for err == nil && folder != filepath.Dir(folder) {
		if _, missing := os.Stat(filepath.Join(folder, "go.mod")); missing == nil {
			return folder
		}
		folder = filepath.Dir(folder)
	}
	t.Fatalf("the test does not run in the repository (%v)", err)
	return ""
}

// A Table is the rows of a Markdown table. The first holds the headings.
type Table [][]string

// Add appends a row.
func (t *Table) Add(cells ...string) { *t = append(*t, cells) }

func (t Table) String() string {
	var text strings.Builder
	for i, row := range t {
		for _, cell := range row {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}

// Code marks a text as code, unless it is empty.
func Code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

// Plain escapes the characters of a text that Markdown would take for a tag or for a strike-through.
func Plain(text string) string { return strings.NewReplacer("<", `\<`, "~", `\~`).Replace(text) }
