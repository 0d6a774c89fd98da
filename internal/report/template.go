package report

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	htmltemplate "html/template"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"text/template"
	"text/template/parse"

	"belay/config"
	"belay/internal/userfile"
)

//go:embed templates
var builtIn embed.FS

// A Template lays out a document. The zero value serves only for JSON and SARIF.
type Template struct {
	Path   string // of the tester's file; empty for belay's own
	Source string
	parsed interface{ Execute(io.Writer, any) error }
}

// FindTemplate returns the template of a document: the file at path if that is not empty, or else the first that exists of
// templates/report.FORMAT in the engagement's folder and beside the settings, or else belay's own.
func FindTemplate(format Format, path string, paths config.Paths) (Template, error) {
	if !format.IsDocument() {
		return Template{}, nil
	}
	if path != "" {
		return readTemplate(format, path)
	}
	name := "templates/report." + string(format)
	var folders []string
	if paths.Settings != "" {
		folders = []string{paths.Engagement, filepath.Dir(paths.Settings)}
	}
	for _, folder := range folders {
		if t, err := readTemplate(format, filepath.Join(folder, name)); folder != "" && !errors.Is(err, fs.ErrNotExist) {
			return t, err
		}
	}
	source, err := builtIn.ReadFile(name)
	if err != nil {
		return Template{}, err
	}
	return Template{Source: string(source)}.parse(format)
}

func readTemplate(format Format, path string) (Template, error) {
	source, err := userfile.Read(path)
	if err != nil {
		return Template{}, fmt.Errorf("the template cannot be read: %w", err)
	}
	if len(bytes.TrimSpace(source)) == 0 {
		return Template{}, fmt.Errorf("the template %s is empty; %s", path, howToStart)
	}
	return Template{Path: path, Source: strings.ReplaceAll(string(source), "\r\n", "\n")}.parse(format)
}

const howToStart = "belay findings --print-template gives one to start from"

// parse makes every action of the template escape what it prints, so that no template can forget to.
func (t Template) parse(format Format) (Template, error) {
	functions := map[string]any{
		"date": formatDate, "join": strings.Join,
		"code": func(text string) code { return code(text) }, "verbatim": func(text string) codeBlock { return codeBlock(text) },
	}
	var trees []*parse.Tree
	if format == HTML {
		functions[printFunction] = forHTML
		page, err := htmltemplate.New("report").Funcs(functions).Parse(t.Source)
		if err != nil {
			return t, t.fault(err)
		}
		t.parsed = page
		for _, defined := range page.Templates() {
			trees = append(trees, defined.Tree)
		}
	} else {
		functions[printFunction] = forMarkdown
		page, err := template.New("report").Funcs(functions).Parse(t.Source)
		if err != nil {
			return t, t.fault(err)
		}
		t.parsed = page
		for _, defined := range page.Templates() {
			trees = append(trees, defined.Tree)
		}
	}
	for _, tree := range trees {
		pipeActions(tree.Root)
	}
	return t, nil
}

// printFunction is the name under which a template has the function that escapes for its format.
const printFunction = "escapeForReport"

// pipeActions ends each action that prints with a call of printFunction.
func pipeActions(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.ActionNode:
			if len(node.Pipe.Decl) == 0 {
				call := []parse.Node{parse.NewIdentifier(printFunction).SetPos(node.Pos)}
				node.Pipe.Cmds = append(node.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Pos: node.Pos, Args: call})
			}
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		}
		if branch != nil {
			pipeActions(branch.List)
			pipeActions(branch.ElseList)
		}
	}
}

// write writes nothing unless the whole template runs.
func (t Template) write(w io.Writer, r Report) error {
	var page bytes.Buffer
	if err := t.parsed.Execute(&page, r); err != nil {
		return t.fault(err)
	}
	_, err := page.WriteTo(w)
	return err
}

func (t Template) fault(err error) error {
	return fmt.Errorf("the template %s has a fault: %w; correct it, or %s", t.Path, err, howToStart)
}
