//go:build e2e

package lab_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"belay/internal/lab"
	"belay/internal/samples"
	"belay/privacy"
)

func TestRedactionOfRealApplications(t *testing.T) {
	parser := startScriptParser(t)
	for _, app := range applications() {
		t.Run(app.name, func(t *testing.T) {
			t.Parallel()
			checkRecording(t, app.name, app.record(t), parser)
		})
	}
	t.Run("sample", func(t *testing.T) {
		t.Parallel()
		traffic := redact(t, samples.Capture(t, "gitea")) // a browser's, which has the scripts that other scripts load
		checkScriptsStillParse(t, traffic, parser)
		checkLittleIsHidden(t, traffic, func(privacy.Hidden) bool { return false }) // it has no truth, so everything counts
	})
}

// checkRecording makes the checks that hold for every application.
func checkRecording(t *testing.T, name string, site *lab.Site, parser *scriptParser) {
	har := site.HAR()
	if folder := os.Getenv("BELAY_LAB_OUT"); folder != "" {
		truth, err := json.MarshalIndent(site.Truth, "", " ")
		must(t, err)
		must(t, os.MkdirAll(folder, 0o700))
		must(t, os.WriteFile(filepath.Join(folder, name+".har"), har, 0o600))
		must(t, os.WriteFile(filepath.Join(folder, name+".truth.json"), truth, 0o600))
	}
	traffic := redact(t, har)
	checkAgainstTruth(t, traffic, site.Truth)
	checkScriptsStillParse(t, traffic, parser)
	checkLittleIsHidden(t, traffic, listedIn(site.Truth))
}
