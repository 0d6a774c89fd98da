package store

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestACopyReadsTheEngagementAndWritesNothingToIt(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	s := open(t, dir) // stays open, so the exchange is still only in the log
	must(s.Exchanges.Add(ctx, exchange("/a", 0)))
	copied := must(OpenCopy(ctx, dir))
	defer func() { check(t, copied.Close()) }()
	must(copied.Exchanges.Add(ctx, exchange("/b", 0)))
	if inCopy, inFile := must(copied.Exchanges.Count(ctx)), must(s.Exchanges.Count(ctx)); inCopy != 2 || inFile != 1 {
		t.Errorf("the copy has %d exchanges and the file %d", inCopy, inFile)
	}
}

func TestAnEngagementIsDeletedOnlyWhenClosedAndConfirmed(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "client")
	s, yes := must(Open(t.Context(), dir)), func() error { return nil }
	if err := Delete(dir, yes); !errors.Is(err, errInUse) {
		t.Errorf("deleting an open engagement gives %v", err)
	}
	check(t, s.Close())
	no := errors.New("no")
	err := Delete(dir, func() error { return no })
	if all := must(Engagements(parent)); !errors.Is(err, no) || len(all) != 1 || all[0].Name != "client" || all[0].Size == 0 {
		t.Errorf("unconfirmed, the engagements are %+v: %v", all, err)
	}
	check(t, Delete(dir, yes))
	if all := must(Engagements(parent)); len(all) != 0 {
		t.Errorf("the engagements are %+v", all)
	}
}
