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

// A choices function lists what may be typed in one place. It writes nothing and runs
// nothing, and stays silent about errors, which the command itself will report.
type choices func() []string

// addCompletions tells the shells what each flag and argument takes. File names
// are offered only where the help says FILE.
func (f *flags) addCompletions(root *cobra.Command) {
	known := map[string]choices{
		"belay --engagement":         engagementNames,
		"belay --backend":            f.backendNames,
		"belay --mode":               oneOf("strict", "balanced", "off"),
		"belay --burp":               oneOf(config.BurpOff),
		"belay engagement delete":    engagementNames,
		"belay findings --format":    oneOf("md", "json", "sarif", "html"),
		"belay findings --severity":  oneOf("info", "low", "medium", "high"),
		"belay secret set":           f.secretNames,
		"belay serve --print-config": oneOf("claude-code", "claude-desktop", "codex", "gemini", "generic"),
	}
	for _, command := range withDescendants(root) {
		path := command.CommandPath()
		command.ValidArgsFunction = newOffer(known[path], command.Use).first
		for _, set := range []*pflag.FlagSet{command.PersistentFlags(), command.Flags()} {
			set.VisitAll(func(flag *pflag.Flag) {
				placeholder, _ := pflag.UnquoteUsage(flag)
				// This fails only for a flag that has been seen already.
				_ = command.RegisterFlagCompletionFunc(flag.Name, newOffer(known[path+" --"+flag.Name], placeholder).each)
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

// An offer is what the shell may put in one place.
type offer struct {
	choices
	files bool
}

func newOffer(c choices, usage string) offer { return offer{c, strings.Contains(usage, "FILE")} }

func (o offer) each(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	switch {
	case o.files:
		return nil, cobra.ShellCompDirectiveDefault
	case o.choices == nil:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.DeleteFunc(o.choices(), func(name string) bool {
		return !strings.HasPrefix(name, typed) || strings.ContainsFunc(name, notPlain)
	}), cobra.ShellCompDirectiveNoFileComp
}

// first offers its choices for a command's first argument alone.
func (o offer) first(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		o.choices = nil
	}
	return o.each(command, args, typed)
}

// notPlain keeps from the shell what it might expand: a copied folder can have any name.
func notPlain(r rune) bool {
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

// peek reads the settings without sealing their keys.
func (f *flags) peek() config.Settings {
	settings, _, _ := (&flags{engagement: f.engagement, config: f.config, ephemeral: true}).settings()
	return settings
}

func (f *flags) backendNames() []string {
	return append(slices.Sorted(maps.Keys(f.peek().Backends)), "rules")
}

func (f *flags) secretNames() []string {
	settings, names := f.peek(), []string{"burp", "serve"}
	for name, server := range settings.MCP {
		if server.URL != "" {
			names = append(names, "mcp."+name)
		}
	}
	return slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(settings.Backends))))
}
