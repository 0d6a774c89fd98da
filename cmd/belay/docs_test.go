package main

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"belay/internal/audit"
	"belay/internal/docstest"
	"belay/internal/report"
)

// jsonRecords returns what each command prints with --json.
func jsonRecords() map[string]reflect.Type {
	return map[string]reflect.Type{
		"belay access":       reflect.TypeFor[accessRecord](),
		"belay audit show":   reflect.TypeFor[audit.Record](),
		"belay audit verify": reflect.TypeFor[audit.Verdict](),
		"belay endpoints":    reflect.TypeFor[endpointRecord](),
		"belay findings":     reflect.TypeFor[report.Entry](),
		"belay history":      reflect.TypeFor[historyRecord](),
		"belay notes":        reflect.TypeFor[noteRecord](),
		"belay tools":        reflect.TypeFor[toolRecord](),
		"belay users":        reflect.TypeFor[userRecord](),
	}
}

func flagTable(command *cobra.Command) docstest.Table {
	table := docstest.Table{{"Flag", "Meaning"}}
	for _, o := range optionsOf(command) {
		name, usage := strings.TrimSpace("--"+o.Name+" "+o.Value), docstest.Plain(o.Usage)
		if o.Short != "" {
			name = "-" + o.Short + ", " + name
		}
		if o.Default != "" {
			usage += "; the default is " + docstest.Code(o.Default)
		}
		table.Add(docstest.Code(name), usage)
	}
	return table
}

func fieldTable(t *testing.T, record reflect.Type) docstest.Table {
	table := docstest.Table{{"Field of `--json`", "Type", "Notes"}}
	for _, field := range docstest.Fields(t, record, "json") {
		table.Add(docstest.Code(field.Name), field.Type, docstest.Plain(field.Comment))
	}
	return table
}

func TestCommandsPageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\nThis page is generated from belay's own commands and records by " +
		"`go tool -modfile=task.mod task docs`. The flags of `belay` itself work with every command.\n")
	root := newRoot(&globalFlags{})
	root.InitDefaultVersionFlag()
	for _, command := range withDescendants(root) {
		_, arguments, _ := strings.Cut(command.Use, " ")
		help := strings.TrimSpace(command.CommandPath() + " " + arguments)
		for _, part := range []string{command.Long, command.Example} {
			if part != "" {
				help += "\n\n" + strings.TrimRight(part, "\n")
			}
		}
		fmt.Fprintf(&page, "\n## %s\n\n%s.\n\n```text\n%s\n```\n", command.CommandPath(), docstest.Plain(command.Short), help)
		if flags := flagTable(command); len(flags) > 1 {
			fmt.Fprint(&page, "\n", flags)
		}
		if record, prints := jsonRecords()[command.CommandPath()]; prints {
			fmt.Fprint(&page, "\n", fieldTable(t, record))
		}
	}
	docstest.File(t, "../../docs/commands.md", page.String())
}
