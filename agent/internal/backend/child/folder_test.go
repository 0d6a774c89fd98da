package child

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	folders := []struct {
		name string
		age  time.Duration
		kept bool
	}{{"run-1", 2 * abandonedAfter, false}, {"run-2", time.Hour, true}, {"run-notes", 2 * abandonedAfter, true}}
	for _, f := range folders {
		path, then := filepath.Join(temporary, f.name), time.Now().Add(-f.age)
		if os.MkdirAll(filepath.Join(path, "home"), 0o700) != nil || os.Chtimes(path, then, then) != nil {
			t.Fatal("cannot make", path)
		}
	}
	folder, err := NewFolder("run-")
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
