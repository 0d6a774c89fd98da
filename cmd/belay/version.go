package main

import (
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// newestRelease is the newest version in CHANGELOG.md.
const newestRelease = "0.2.0"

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

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return versionFrom(info.Main.Version)
	}
	return versionFrom("")
}

// versionFrom returns the version that Go stamped from git, if that goes by a tag. In a clone with no tag, or with no git at
// all, it returns the newest release and after a plus what it was built from.
func versionFrom(stamp string) string {
	timeAndCommit, isUntagged := strings.CutPrefix(stamp, "v0.0.0-")
	switch {
	case isUntagged:
		_, commit, _ := strings.Cut(timeAndCommit, "-")
		return "v" + newestRelease + "+" + strings.Replace(commit, "+", ".", 1) // which ends in +dirty if there were changes
	case strings.HasPrefix(stamp, "v"):
		return stamp
	}
	return "v" + newestRelease + "+source"
}
