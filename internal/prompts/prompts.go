// Package prompts holds the profiles and the quick prompts: Markdown files that
// are built in, or that the tester keeps beside the settings.
package prompts

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"belay/internal/lazyregexp"
	"belay/internal/userfile"
)

//go:embed profiles prompts
var builtIn embed.FS

// A Kind is one of the two lists, and the name of its folder.
type Kind string

// The kinds.
const (
	Profiles Kind = "profiles"
	Quick    Kind = "prompts"
)

// DefaultProfile is in force unless the settings name another.
const DefaultProfile = "pentester"

// maxSize keeps a stray file from filling the model's context.
const maxSize = 64 << 10

// An Entry is one file.
type Entry struct {
	Name    string // the file's, in lower case and without the extension
	Summary string // its opening heading, or else its first line
	Text    string // without that heading
	Problem error  // why the file cannot be used
}

// A List holds the entries of one kind, by name.
type List struct {
	Entries []Entry
	Folder  string // where the tester's own files go
}

// Load returns the built-in entries, joined or replaced by those in the folder
// beside the settings file. A file that cannot be used is listed with its problem.
func Load(kind Kind, settingsFile string) (List, error) {
	entries, err := readFolder(builtIn, kind)
	if settingsFile == "" || err != nil {
		return List{Entries: entries}, err
	}
	home := filepath.Dir(settingsFile)
	list := List{Folder: filepath.Join(home, string(kind))}
	own, err := readFolder(os.DirFS(home), kind)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return list, fmt.Errorf("in %s: %w; make it a folder that you may read", home, err)
	}
	all := slices.Concat(own, entries)
	slices.SortStableFunc(all, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	list.Entries = slices.CompactFunc(all, func(a, b Entry) bool { return a.Name == b.Name })
	return list, nil
}

// Find returns the usable entry with a name, in any letter case.
func (l List) Find(name string) (Entry, error) {
	var names []string
	for _, e := range l.Entries {
		if e.Name == normalizeName(name) {
			return e, e.Problem
		}
		names = append(names, e.Name)
	}
	return Entry{}, fmt.Errorf("none has that name; choose from: %s", strings.Join(names, ", "))
}

// normalizeName puts a name in lower case. It also composes accents, which macOS keeps apart in file names.
func normalizeName(name string) string {
	return norm.NFC.String(strings.ToLower(strings.TrimSpace(name)))
}

func readFolder(files fs.FS, kind Kind) (entries []Entry, err error) {
	found, err := fs.ReadDir(files, string(kind))
	for _, file := range found {
		extension := path.Ext(file.Name())
		// Editors and macOS leave hidden files of their own with the same extension.
		isMarkdown := normalizeName(extension) == ".md" || normalizeName(extension) == ".markdown"
		if file.IsDir() || strings.HasPrefix(file.Name(), ".") || !isMarkdown {
			continue
		}
		name := path.Join(string(kind), file.Name())
		e, problem := readFile(files, name)
		e.Name = normalizeName(strings.TrimSuffix(file.Name(), extension))
		if i := slices.IndexFunc(entries, func(other Entry) bool { return other.Name == e.Name }); i >= 0 {
			entries[i].Problem = fmt.Errorf("%s: another file has the same name; rename one", name)
			continue
		}
		if problem != nil {
			e.Problem = fmt.Errorf("%s: %w", name, problem)
		}
		entries = append(entries, e)
	}
	return entries, err
}

func readFile(files fs.FS, name string) (Entry, error) {
	switch info, err := fs.Stat(files, name); {
	case err != nil:
		return Entry{}, err
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return Entry{}, errors.New("it must be a plain file of at most 64 KiB; shorten it")
	}
	data, err := fs.ReadFile(files, name)
	if err == nil {
		data, err = io.ReadAll(userfile.Decode(bytes.NewReader(data)))
	}
	if err != nil {
		return Entry{}, err
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return Entry{}, errors.New("it is not UTF-8; save it as that")
	}
	return parse(string(data))
}

var (
	// Note-taking programs put front matter before the text.
	frontMatter = lazyregexp.New(`(?s)^---[ \t]*\n[\w-]+:.*?\n---[ \t]*\n`)
	heading     = lazyregexp.New(`^#[\t\p{Zs}]+(.*)\n`)
	lineEnd     = lazyregexp.New(`\r*\n|\r`)
)

func parse(text string) (e Entry, err error) {
	text = strings.TrimSpace(lineEnd().ReplaceAllString(text, "\n"))
	e.Text = strings.TrimSpace(frontMatter().ReplaceAllString(text, ""))
	e.Summary, _, _ = strings.Cut(e.Text, "\n")
	if title := heading().FindStringSubmatch(e.Text); title != nil {
		e.Summary = title[1]
		e.Text = strings.TrimSpace(e.Text[len(title[0]):])
	}
	e.Summary = strings.TrimSpace(e.Summary)
	if e.Text == "" {
		return e, errors.New("it is empty; write the instructions in it")
	}
	return e, nil
}
