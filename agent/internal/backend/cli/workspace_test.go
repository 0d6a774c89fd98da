package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	folders := []struct {
		name string
		age  time.Duration
		kept bool
	}{
		{folderPrefix + "1", 2 * abandonedAfter, false},
		{folderPrefix + "2", time.Hour, true},
		{folderPrefix + "notes", 2 * abandonedAfter, true},
	}
	for _, f := range folders {
		path, then := filepath.Join(temporary, f.name), time.Now().Add(-f.age)
		if os.MkdirAll(filepath.Join(path, "home"), 0o700) != nil || os.Chtimes(path, then, then) != nil {
			t.Fatal("cannot make", path)
		}
	}
	folder, err := newFolder()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range folders {
		if _, err := os.Stat(filepath.Join(temporary, f.name)); (err == nil) != f.kept {
			t.Errorf("%s: %v", f.name, err)
		}
	}
	if err := folder.Remove(); err != nil {
		t.Error(err)
	}
}
