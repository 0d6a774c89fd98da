package main

import (
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// A versionRecord is the line of belay version --json.
type versionRecord struct {
	Version string `json:"version"`
	OS      string `json:"os"`
	Arch    string `json:"arch"`
}

func newVersionCommand() *cobra.Command {
	var out results
	return out.addFlagTo(&cobra.Command{
		Use: "version", Short: "Print belay's version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return out.print(versionRecord{Version: version(), OS: runtime.GOOS, Arch: runtime.GOARCH}, "belay "+version())
		},
	})
}

// version returns what Go stamped from git: a tag, or a commit's time and hash, with +dirty if there were changes.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "development build"
}
