//go:build e2e

package eval

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

var (
	settingsFlag = flag.String("settings", "", "the settings file with the backend")
	backendFlag  = flag.String("backend", "", "the backend's name, if not the file's own choice")
	modesFlag    = flag.String("modes", "balanced off", "the privacy modes")
	jobsFlag     = flag.String("jobs", "", "the jobs or applications, if not all")
	limitFlag    = flag.Duration("limit", 10*time.Minute, "the time for one job")
	folderFlag   = flag.String("out", "", "the folder for the report")
)

// TestBackend is the eval task. It is a test because the lab's applications run only in one. A low score does not fail it.
func TestBackend(t *testing.T) {
	if *settingsFlag == "" {
		t.Skip("no backend is named; the eval task names one")
	}
	list := func(names string) []string { return strings.Fields(strings.ReplaceAll(names, ",", " ")) }
	run := Run{
		Settings: *settingsFlag, Backend: *backendFlag, Modes: list(*modesFlag), Jobs: list(*jobsFlag),
		Limit: *limitFlag, Folder: *folderFlag,
	}
	if report := run.Play(t, os.Stdout); len(report.Results) > 0 {
		fmt.Printf("\n%s\nThe replies and calls are in %s.\n", report.Table(), run.Folder)
	}
}
