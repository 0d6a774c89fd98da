package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"belay/config"
	"belay/internal/store"
)

// A choices function lists the values of one flag or argument. It writes nothing and runs nothing, and ignores errors,
// which the command itself will report.
type choices func() []string

// addCompletions tells the shells what each flag and argument takes. File names
// are offered only where the help says FILE.
func (f *globalFlags) addCompletions(root *cobra.Command) {
	known := map[string]choices{
		"belay --engagement":         engagementNames,
		"belay --backend":            f.backendNames,
		"belay --mode":               oneOf("strict", "balanced", "off"),
		"belay --burp":               oneOf(config.BurpOff),
		"belay --send":               oneOf(config.SendByExtension, config.SendByListener, config.SendDirectly),
		"belay engagement delete":    engagementNames,
		"belay findings --format":    oneOf("md", "json", "sarif", "html"),
		"belay findings --severity":  oneOf("info", "low", "medium", "high"),
		"belay secret set":           f.secretNames,
		"belay serve --print-config": oneOf("claude-code", "claude-desktop", "codex", "gemini", "generic"),
	}
	for _, command := range withDescendants(root) {
		path := command.CommandPath()
		command.ValidArgsFunction = newCompleter(known[path], command.Use).completeFirstArgument
		for _, set := range []*pflag.FlagSet{command.PersistentFlags(), command.Flags()} {
			set.VisitAll(func(flag *pflag.Flag) {
				placeholder, _ := pflag.UnquoteUsage(flag)
				// This fails only for a flag that has been seen already.
				_ = command.RegisterFlagCompletionFunc(flag.Name, newCompleter(known[path+" --"+flag.Name], placeholder).complete)
			})
		}
	}
}

func withDescendants(command *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{command}
	for _, child := range command.Commands() {
		all = append(all, withDescendants(child)...)
	}
	return all
}

// A completer answers the shell for one flag or argument: with its choices, with file names, or with nothing.
type completer struct {
	choices choices
	files   bool
}

func newCompleter(c choices, usage string) completer {
	return completer{choices: c, files: strings.Contains(usage, "FILE")}
}

func (c completer) complete(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	switch {
	case c.files:
		return nil, cobra.ShellCompDirectiveDefault
	case c.choices == nil:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.DeleteFunc(c.choices(), func(name string) bool {
		return !strings.HasPrefix(name, typed) || strings.ContainsFunc(name, isUnsafeInShell)
	}), cobra.ShellCompDirectiveNoFileComp
}

// completeFirstArgument offers the choices only for a command's first argument.
func (c completer) completeFirstArgument(
	command *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		c.choices = nil
	}
	return c.complete(command, args, typed)
}

// isUnsafeInShell reports whether a shell might expand a character. A name with one is never offered, as a folder that was
// copied here can have any name.
func isUnsafeInShell(r rune) bool {
	return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("_-. ", r)
}

func oneOf(words ...string) choices { return func() []string { return slices.Clone(words) } }

func engagementNames() (names []string) {
	paths, err := config.Locate("default")
	if err != nil {
		return nil
	}
	all, _ := store.Engagements(filepath.Dir(paths.Engagement))
	for _, e := range all {
		names = append(names, e.Name)
	}
	return names
}

// peekSettings reads the settings without sealing their keys.
func (f *globalFlags) peekSettings() config.Settings {
	settings, _, _ := (&globalFlags{engagement: f.engagement, config: f.config, ephemeral: true}).loadSettings()
	return settings
}

func (f *globalFlags) backendNames() []string {
	return append(slices.Sorted(maps.Keys(f.peekSettings().Backends)), "rules")
}

func (f *globalFlags) secretNames() []string {
	settings := f.peekSettings()
	names := []string{"burp", "serve"}
	for name, server := range settings.MCP {
		if server.URL != "" {
			names = append(names, "mcp."+name)
		}
	}
	return slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(settings.Backends))))
}
