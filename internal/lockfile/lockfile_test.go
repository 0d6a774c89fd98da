package lockfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

var errBusy = errors.New("busy")

func TestOneHolderAtATime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	first, second := New(dir, "a.lock"), New(dir, "a.lock")
	for range 2 {
		if err := first.Claim(errBusy, ""); err != nil || !first.Held() {
			t.Fatalf("the first claim gave %v", err)
		}
	}
	want := fmt.Sprintf("busy (process %d); quit it", os.Getpid())
	if err := second.Claim(errBusy, "; quit it"); !errors.Is(err, errBusy) || err.Error() != want || second.Held() {
		t.Errorf("the second claim gave %v", err)
	}
	if err := errors.Join(first.Release(), second.Take(errBusy), second.Release()); err != nil {
		t.Errorf("after a release: %v", err)
	}
}

func TestALockWithNoFolderKeepsNobodyOut(t *testing.T) {
	first, second := New("", "a.lock"), New("", "a.lock")
	if err := errors.Join(first.Take(errBusy), second.Claim(errBusy, ""), first.Release()); err != nil {
		t.Error(err)
	}
}
