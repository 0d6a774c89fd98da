//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"
)

// useReleasedDatabase gives the home the database of the oldest release, and returns its content.
func (h faultHome) useReleasedDatabase() string {
	released, err := filepath.Glob(filepath.Join("testdata", "releases", "*", "engagements", "*", "belay.db"))
	must(h.T, err)
	old := h.read(released[0])
	must(h.T, os.MkdirAll(h.engagementFile(""), 0o700))
	must(h.T, os.WriteFile(h.engagementFile("belay.db"), []byte(old), 0o600))
	return old
}

func TestFaultTheDiskFillsWhileAnOlderFormatIsCompacted(t *testing.T) {
	t.Parallel()
	const padding = 3 << 20
	h := newFaultHome(t)
	h.useReleasedDatabase()
	h.execSQL(`UPDATE messages SET response = CAST(response || printf('%.*c', 3 << 20, '.') || 'the end' AS BLOB) WHERE id = 1`)

	out, err := h.withFileLimit("2000", "show", "1").CombinedOutput()
	must(t, err)
	h.wantText(string(out), "not compacted yet", freeSpace, "....the end")

	h.wantText(h.run("show", "1"), "....the end")
	if size := len(h.read(h.engagementFile("belay.db"))); size > padding/4 {
		t.Errorf("the file still has %d bytes", size)
	}
	h.wantSoundDatabase()
}
