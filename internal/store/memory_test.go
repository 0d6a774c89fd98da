package store

import (
	"os"
	"testing"
)

func TestReturningMemoryLeavesOneNewConnectionAndTheLog(t *testing.T) {
	t.Parallel()
	st, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	if err := st.Properties.Set(t.Context(), Rate, []byte("2")); err != nil {
		t.Fatal(err)
	}
	before := st.db.pool.Stats()
	err = st.ReturnMemory(t.Context())
	after := st.db.pool.Stats()
	if err != nil || after.Idle != 1 || after.MaxIdleClosed-before.MaxIdleClosed != int64(before.Idle) {
		t.Errorf("the pool went from %+v to %+v, with %v", before, after, err)
	}
	if log, err := os.Stat(st.db.path + "-wal"); err != nil || log.Size() == 0 {
		t.Errorf("the log was folded into the file: %v", err)
	}
	if rate, err := st.Properties.Get(t.Context(), Rate); string(rate) != "2" {
		t.Errorf("the store then gives %q, %v", rate, err)
	}
}
