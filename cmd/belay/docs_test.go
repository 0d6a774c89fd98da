package main

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"belay/internal/docstest"
)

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
	firstWith := map[reflect.Type]string{}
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
		switch record := jsonRecords()[command.CommandPath()]; {
		case firstWith[record] != "":
			fmt.Fprintf(&page, "\nThe fields of `--json` are those of `%s`.\n", firstWith[record])
		case record != nil:
			firstWith[record] = command.CommandPath()
			fmt.Fprint(&page, "\n", fieldTable(t, record))
		}
	}
	docstest.File(t, "../../docs/commands.md", page.String())
}
