package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"text/template"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// roff escapes text for a man page.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	return regexp.MustCompile(`(?m)^\.`).ReplaceAllString(text, `\&.`)
}

// paragraphs lets prose reflow, and keeps the lines of a block that is indented.
func paragraphs(text string) string {
	blocks := strings.Split(roff(strings.TrimRight(text, "\n")), "\n\n")
	for i, block := range blocks {
		if strings.Contains(block, "  ") {
			blocks[i] = ".nf\n" + block + "\n.fi"
		}
	}
	return strings.Join(blocks, "\n.PP\n")
}

type option struct{ Short, Name, Value, Usage, Default string }

func optionsOf(command *cobra.Command) (all []option) {
	command.NonInheritedFlags().VisitAll(func(flag *pflag.Flag) {
		o := option{Short: flag.Shorthand, Name: flag.Name}
		o.Value, o.Usage = pflag.UnquoteUsage(flag)
		if flag.Value.Type() == "string" {
			o.Default = flag.DefValue
		}
		all = append(all, o)
	})
	return all
}

// TestManPage writes the page to $BELAY_MAN, if that is set. As a test, the generator stays out of the binary.
func TestManPage(t *testing.T) {
	root := newRoot(&globalFlags{})
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	var commands []*cobra.Command
	for _, command := range withDescendants(root)[1:] {
		if shell := command.Parent().Name() == "completion"; !shell && (!command.HasSubCommands() || command.Name() == "completion") {
			commands = append(commands, command)
		}
	}
	functions := template.FuncMap{"roff": roff, "paragraphs": paragraphs, "options": optionsOf}
	layout, err := template.New("belay.1.tmpl").Funcs(functions).ParseFiles("testdata/belay.1.tmpl")
	must(t, err)
	var page strings.Builder
	must(t, layout.Execute(&page, map[string]any{
		"Root": root, "Commands": commands, "Version": os.Getenv("BELAY_VERSION"), "Date": os.Getenv("BELAY_DATE"),
	}))

	for _, want := range []string{
		`.SS "belay engagement delete NAME"`, `\fB\-y\fR, \fB\-\-yes\fR`, `\fB\-\-mode\fR \fIMODE\fR`,
		`(default: md)`, `belay forget \(aq\(tid mail.example\(aq`,
	} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if path := os.Getenv("BELAY_MAN"); path != "" {
		must(t, os.WriteFile(path, []byte(page.String()), 0o644))
	}
}
